import './shell.css';
import { Menu } from 'lucide-react';
import type { ReactNode } from 'react';
import { CrashGuard } from '../parts/crash-guard.tsx';

export const SIDEBAR_ID = 'sidebar';

interface Props {
  /** With one, the page stands still and its parts scroll. */
  sidebar?: ReactNode;
  /** What the header holds before its actions. */
  navigation?: ReactNode;
  actions?: ReactNode;
  /** Stays in sight below the view. */
  dock?: ReactNode;
  children: ReactNode;
}

/** The frame around every view. */
export function Shell({ sidebar, navigation, actions, dock, children }: Props): ReactNode {
  const brand = (
    <span className="brand">
      <img src="icon.svg" alt="" width={28} height={28} />
      Strew
    </span>
  );
  return (
    <div className={sidebar ? 'shell with-sidebar' : 'shell'}>
      {sidebar && (
        // On a narrow screen it is a drawer. On a wide one the style sheet keeps it in sight.
        <div
          id={SIDEBAR_ID}
          className="sidebar"
          popover="auto"
          onClickCapture={({ target, currentTarget }) => {
            if ((target as Element).closest('a')) currentTarget.togglePopover(false);
          }}
        >
          {brand}
          <CrashGuard>{sidebar}</CrashGuard>
        </div>
      )}
      <header className="shell-header">
        {sidebar ? (
          <button
            type="button"
            className="icon-button sidebar-button"
            aria-label="Pages and providers"
            popoverTarget={SIDEBAR_ID}
          >
            <Menu size={20} />
          </button>
        ) : (
          brand
        )}
        {navigation}
        <CrashGuard>
          <div className="actions">{actions}</div>
        </CrashGuard>
      </header>
      <main className="shell-view">{children}</main>
      {dock && (
        <div className="shell-dock">
          <CrashGuard>{dock}</CrashGuard>
        </div>
      )}
    </div>
  );
}
