import type { LucideIcon } from 'lucide-react';

/** An item of a menu or a button of a bar. */
export interface Command {
  label: string;
  icon: LucideIcon;
  /** Keys that run it, as in keys.ts. Menus show the first. */
  keys?: string[];
  isDanger?: boolean;
  /** A menu draws a line above it. */
  startsGroup?: boolean;
  run(): void;
}

/** Something to do with a selection. It appears in the action bar and in the context menu. */
export interface Action<Item> extends Omit<Command, 'run'> {
  /** Whether it is offered for these items, of which there is at least one. */
  fits?(items: Item[]): boolean;
  /** Keeps it out of the bar, for want of room. */
  isInMenuOnly?: boolean;
  /** `listed` are all the rows, in their order. */
  run(items: Item[], listed: readonly Item[]): void;
}

export function commandsFor<Item>(
  actions: Action<Item>[],
  items: Item[],
  listed: readonly Item[],
): Command[] {
  return actions
    .filter(({ fits }) => items.length > 0 && (fits?.(items) ?? true))
    .map((action) => ({ ...action, run: () => action.run(items, listed) }));
}
