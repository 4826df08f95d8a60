import './shell.css';
import type { ReactNode } from 'react';
import { CrashGuard } from './crash-guard.tsx';

interface Props {
  navigation?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** The frame around every view. */
export function Shell({ navigation, actions, children }: Props): ReactNode {
  return (
    <div className="shell">
      <header className="shell-header">
        <span className="brand">
          <img src="icon.svg" alt="" width={28} height={28} />
          Strew
        </span>
        {navigation}
        <CrashGuard>
          <div className="actions">{actions}</div>
        </CrashGuard>
      </header>
      <main className="shell-view">{children}</main>
    </div>
  );
}
