import { EllipsisVertical, type LucideIcon } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { IconButton } from '../parts/icon-button.tsx';
import type { Overlays } from '../state/overlays.ts';
import { useOverlays } from '../state/overlays.ts';
import type { Command } from './commands.ts';

const Menu = lazy(async () => ({ default: (await import('./menu.tsx')).Menu }));

export function showMenu(overlays: Overlays, anchor: DOMRect, commands: Command[]): void {
  if (commands.length === 0) return;
  const opener = document.activeElement as HTMLElement;
  overlays.show((close) => (
    <Menu anchor={anchor} commands={commands} opener={opener} onClose={close} />
  ));
}

interface Props {
  label: string;
  icon?: LucideIcon;
  commands: Command[];
}

export function MenuButton(props: Props): ReactNode {
  const { label, icon = EllipsisVertical, commands } = props;
  const overlays = useOverlays();
  return (
    <IconButton
      icon={icon}
      size={18}
      label={label}
      aria-haspopup="menu"
      onClick={(event) => showMenu(overlays, event.currentTarget.getBoundingClientRect(), commands)}
    />
  );
}
