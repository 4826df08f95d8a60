import { useEffect, useEffectEvent } from 'react';
import type { Command } from './commands.ts';

// A key is written as "F2", "Alt+N" or "Mod+A", where Mod is ⌘ on Apple's devices and Ctrl elsewhere.

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const LABELS: Record<string, string> = {
  Mod: IS_APPLE ? '⌘' : 'Ctrl',
  Alt: IS_APPLE ? '⌥' : 'Alt',
  ArrowUp: '↑',
  ArrowDown: '↓',
  Escape: 'Esc',
};

export function labelOfKey(key: string): string {
  return key.replace(/\w+/g, (part) => LABELS[part] ?? part);
}

function keyOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  // ⌥ and other alphabets give other characters, so there the key's place counts.
  const isPlaced = (ctrlKey || metaKey || altKey) && code.startsWith('Key') && !/^\w$/.test(key);
  const name = isPlaced ? code.slice(3) : key.length === 1 ? key.toUpperCase() : key;
  const isShifted = shiftKey && /^\w+$/.test(name);
  const parts = [(ctrlKey || metaKey) && 'Mod', altKey && 'Alt', isShifted && 'Shift', name];
  return parts.filter(Boolean).join('+');
}

/** Whether a field, a dialog or a menu has first claim on what is typed or pasted. */
export function isClaimed({ target, defaultPrevented }: Event): boolean {
  const field = 'input:not([type=checkbox], [type=file]), textarea, select, [role=menu]';
  const isInField = target instanceof Element && target.closest(field) !== null;
  return defaultPrevented || isInField || document.querySelector('dialog[open]') !== null;
}

/** Listens on the whole page. `handle` says whether it took the key. */
export function useKeys(handle: (key: string, event: KeyboardEvent) => boolean): void {
  const listener = useEffectEvent((event: KeyboardEvent) => {
    const key = keyOf(event);
    if (key === 'Mod+C' && getSelection()?.toString()) return;
    if (!isClaimed(event) && handle(key, event)) event.preventDefault();
  });
  useEffect(() => {
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}

export function useCommandKeys(commands: Pick<Command, 'keys' | 'run'>[]): void {
  useKeys((key, { repeat }) => {
    const command = commands.find(({ keys }) => keys?.includes(key));
    if (!repeat) command?.run();
    return command !== undefined;
  });
}
