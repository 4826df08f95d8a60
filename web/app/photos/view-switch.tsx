import './view-switch.css';
import { CalendarDays, LayoutGrid, List, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { chooseViewMode, useViewMode, VIEW_MODES, type ViewMode } from '../files/view-mode.ts';
import { MenuButton } from '../list/menu-button.tsx';
import { IconButton } from '../parts/icon-button.tsx';

const LOOKS: Record<ViewMode, { label: string; icon: LucideIcon }> = {
  list: { label: 'List', icon: List },
  grid: { label: 'Grid', icon: LayoutGrid },
  timeline: { label: 'Timeline', icon: CalendarDays },
};

/** Three buttons or, where those do not fit, a menu. */
export function ViewSwitch(): ReactNode {
  const current = useViewMode();
  const commands = VIEW_MODES.map((mode) => ({ ...LOOKS[mode], run: () => chooseViewMode(mode) }));
  return (
    <fieldset className="view-switch" aria-label="Layout">
      {VIEW_MODES.map((mode) => (
        <IconButton
          key={mode}
          {...LOOKS[mode]}
          size={17}
          aria-pressed={mode === current}
          onClick={() => chooseViewMode(mode)}
        />
      ))}
      <MenuButton label="Change the layout" icon={LOOKS[current].icon} commands={commands} />
    </fieldset>
  );
}
