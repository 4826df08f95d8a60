import './menu.css';
import { Content, Item, Portal, Root, Separator, Trigger } from '@radix-ui/react-dropdown-menu';
import { Fragment, type ReactNode } from 'react';
import type { Command } from './commands.ts';
import { labelOfKey } from './keys.ts';

const MOST_BELOW = 6;

export interface MenuProps {
  /** At a point, or below a box. */
  anchor: DOMRect;
  commands: Command[];
  /** Gets the focus back. */
  opener: HTMLElement;
  onClose(): void;
}

export function Menu({ anchor, commands, opener, onClose }: MenuProps): ReactNode {
  const { left, top, width, height } = anchor;
  // Beside its button it has the screen's whole height.
  const side = commands.length > MOST_BELOW ? 'left' : 'bottom';
  const leave = (): void => opener.focus({ preventScroll: true });
  return (
    // A modal menu would write a style element, which the content security policy forbids.
    <Root open modal={false} onOpenChange={onClose}>
      <Trigger
        className="menu-anchor"
        aria-label="Actions"
        tabIndex={-1}
        style={{ left, top, width, height }}
      />
      <Portal>
        <Content
          className="menu"
          loop
          side={width === 0 ? 'right' : side}
          align={width === 0 || side === 'left' ? 'start' : 'end'}
          sideOffset={2}
          collisionPadding={8}
          onEscapeKeyDown={leave}
          onCloseAutoFocus={(event) => event.preventDefault()}
          onContextMenu={(event) => event.preventDefault()}
        >
          {commands.map(({ label, icon: Icon, keys, isDanger, startsGroup, run }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: folders can share a label, and the list never changes
            <Fragment key={index}>
              {startsGroup && index > 0 && <Separator className="menu-line" />}
              <Item
                className={isDanger ? 'menu-item text-bad' : 'menu-item'}
                textValue={label}
                onSelect={() => {
                  // First, so that a dialog which opens now gives the focus back there too.
                  leave();
                  run();
                }}
              >
                <Icon size={16} />
                <bdi>{label}</bdi>
                {keys?.[0] && <span aria-hidden="true">{labelOfKey(keys[0])}</span>}
              </Item>
            </Fragment>
          ))}
        </Content>
      </Portal>
    </Root>
  );
}
