import './grid.css';
import { type ReactNode, useEffectEvent, useId, useLayoutEffect, useRef, useState } from 'react';
import { useOverlays } from '../state/overlays.ts';
import { ActionBar } from './action-bar.tsx';
import { type Command, commandsFor } from './commands.ts';
import { GridHead, type HeadProps } from './grid-head.tsx';
import { GridRow, type Press, type Rows, showRowMenu } from './grid-row.tsx';
import { useCommandKeys } from './keys.ts';
import { showMenu } from './menu-button.tsx';
import { ROW_PIXELS, topToShow, windowOf } from './row-window.ts';
import { useGridKeys } from './use-grid-keys.ts';
import { useViewport, viewportOf } from './use-viewport.ts';

interface Props<Item> extends HeadProps<Item>, Rows<Item> {
  label: string;
  /** The menu of the space below the rows. */
  backgroundCommands?: Command[];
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
  const [press] = useState<Press>({ isTouch: false, key: undefined });
  const cursorId = useId();
  const viewport = useViewport(scroller);
  const { first, end, pixelsAbove, pixelsBelow } = windowOf(items.length, viewport);
  const hasCursorRow = cursor >= first && cursor < end && !viewport.isLeaping;

  const reveal = (index: number): void => {
    const element = scroller.current as HTMLElement;
    if (index !== -1) element.scrollTop = topToShow(index, items.length, viewportOf(element));
  };
  const revealCursor = useEffectEvent((_key: unknown) => reveal(cursor));
  useLayoutEffect(() => revealCursor(cursorKey), [cursorKey]);

  useCommandKeys(commandsFor(actions, list.selected, items));
  useGridKeys({
    list,
    grid: table.current,
    rowsInSight: Math.max(1, Math.floor(viewport.height / ROW_PIXELS) - 1),
    nameOf,
    reveal,
    open: props.onOpen,
    showMenu(index) {
      const row = document.getElementById(cursorId) ?? (scroller.current as HTMLElement);
      const { left, top } = row.getBoundingClientRect();
      showRowMenu(overlays, props, index, new DOMRect(left + 4 * ROW_PIXELS, top + ROW_PIXELS / 2));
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
    return (
      <GridRow key={`/${list.keyOf(item)}`} rows={props} index={index} id={id} press={press} />
    );
  };

  return (
    <div className="grid-frame">
      <ActionBar {...props} />
      {/* biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: Esc and the list's own menu button do the same */}
      <div
        className="grid-scroller"
        ref={scroller}
        onPointerDown={({ pointerType }) => {
          press.isTouch = pointerType === 'touch';
        }}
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
