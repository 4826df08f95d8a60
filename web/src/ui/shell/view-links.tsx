import type { ReactNode } from 'react';
import { useLinkWith } from '../state/address.ts';

export function ViewLinks({ current }: { current: 'files' | 'lab' }): ReactNode {
  return (
    <nav className="view-links" aria-label="Views">
      <a href={useLinkWith('view', '')} aria-current={current === 'files' ? 'page' : undefined}>
        Files
      </a>
      <a href={useLinkWith('view', 'lab')} aria-current={current === 'lab' ? 'page' : undefined}>
        Lab
      </a>
    </nav>
  );
}
