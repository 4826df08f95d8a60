import './shell.css';
import type { ReactNode } from 'react';
import { CrashGuard } from './crash-guard.tsx';

interface Props {
  actions?: ReactNode;
  children: ReactNode;
}

/** The frame around every view. */
export function Shell({ actions, children }: Props): ReactNode {
  return (
    <div className="shell">
      <header className="shell-header">
        <span className="brand">
          <img src="icon.svg" alt="" width={28} height={28} />
          Strew
        </span>
        <CrashGuard>
          <div className="actions">{actions}</div>
        </CrashGuard>
      </header>
      <main className="shell-view">
        <CrashGuard>{children}</CrashGuard>
      </main>
    </div>
  );
}
