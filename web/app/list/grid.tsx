import './grid.css';
import { type ReactNode, useEffectEvent, useId, useLayoutEffect, useRef } from 'react';
import { useOverlays } from '../state/overlays.ts';
import { ActionBar } from './action-bar.tsx';
import { type Command, commandsFor } from './commands.ts';
import { GridHead, type HeadProps } from './grid-head.tsx';
import { GridRow, type Rows } from './grid-row.tsx';
import { useCommandKeys } from './keys.ts';
import { showMenu } from './menu-button.tsx';
import { showItemMenu } from './press.ts';
import { topToShow, windowOf } from './row-window.ts';
import { useGridKeys } from './use-grid-keys.ts';
import { useScrollMemory } from './use-scroll-memory.ts';
import { useViewport, viewportOf } from './use-viewport.ts';

const MENU_INDENT_PIXELS = 192;

interface Props<Item> extends HeadProps<Item>, Rows<Item> {
  label: string;
  /** The menu of the space below the rows. */
  backgroundCommands?: Command[];
  /** With both, it starts where the last list of this place was left. */
  place?: string;
  scrollTops?: Map<string, number>;
}

/**
 * A list of any length, to sort, select in and act on. Rows come and go as it scrolls, so the focus
 * stays on the table, which points to the row that the keyboard is on.
 */
export function Grid<Item>(props: Props<Item>): ReactNode {
  const overlays = useOverlays();
  const { label, list, actions, nameOf } = props;
  const { items, cursor, cursorKey } = list;
  const scroller = useRef<HTMLDivElement>(null);
  const table = useRef<HTMLTableElement>(null);
  const cursorId = useId();
  const viewport = useViewport(scroller);
  const { first, end, pixelsAbove, pixelsBelow } = windowOf(items.length, viewport);
  const hasCursorRow = cursor >= first && cursor < end && !viewport.isLeaping;

  const reveal = (index: number): void => {
    const element = scroller.current as HTMLElement;
    if (index !== -1) element.scrollTop = topToShow(index, items.length, viewportOf(element));
  };
  useScrollMemory(scroller, props.place, props.scrollTops);
  const revealCursor = useEffectEvent((_key: unknown) => reveal(cursor));
  useLayoutEffect(() => revealCursor(cursorKey), [cursorKey]);

  useCommandKeys(commandsFor(actions, list.selected, items));
  useGridKeys({
    list,
    grid: table.current,
    rowsInSight: Math.max(1, Math.floor(viewport.height / viewport.rowPixels) - 1),
    nameOf,
    reveal,
    open: props.onOpen,
    showMenu(index) {
      const row = document.getElementById(cursorId) ?? (scroller.current as HTMLElement);
      const { left, top } = row.getBoundingClientRect();
      showItemMenu(
        overlays,
        props,
        index,
        new DOMRect(left + MENU_INDENT_PIXELS, top + viewport.rowPixels / 2),
      );
    },
  });

  const rowOf = (item: Item, offset: number): ReactNode => {
    const index = first + offset;
    if (viewport.isLeaping) {
      return (
        <tr key={offset} className="passing" aria-selected={list.has(item)}>
          <td>{nameOf(item)}</td>
        </tr>
      );
    }
    const id = index === cursor ? cursorId : undefined;
    return <GridRow key={`/${list.keyOf(item)}`} rows={props} index={index} id={id} />;
  };

  return (
    <div className="grid-frame">
      <ActionBar {...props} />
      {/* biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: Esc and the list's own menu button do the same */}
      <div
        className="grid-scroller"
        ref={scroller}
        onClick={({ target }) => target === scroller.current && list.clear()}
        onContextMenu={(event) => {
          event.preventDefault();
          if (event.target !== scroller.current) return;
          const anchor = new DOMRect(event.clientX, event.clientY);
          showMenu(overlays, anchor, props.backgroundCommands ?? []);
        }}
      >
        <table
          ref={table}
          className="grid"
          // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA's own pattern for a table to select in
          role="grid"
          tabIndex={0}
          aria-label={label}
          aria-multiselectable
          aria-rowcount={items.length + 1}
          aria-activedescendant={hasCursorRow ? cursorId : undefined}
          onFocus={({ target, currentTarget }) => {
            if (target.closest('tbody')) currentTarget.focus({ preventScroll: true });
          }}
        >
          <GridHead {...props} />
          <tbody style={{ paddingTop: pixelsAbove, paddingBottom: pixelsBelow }}>
            {items.slice(first, end).map(rowOf)}
          </tbody>
        </table>
      </div>
    </div>
  );
}
