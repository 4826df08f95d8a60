import type { ReactNode } from 'react';
import { count } from '../../engine/index.ts';
import { useMaintenance } from '../health/maintenance.ts';
import { Notice } from '../parts/notice.tsx';
import { linkWith } from '../state/address.ts';
import { useStore } from '../state/store.ts';

export interface Due {
  depth: 'quick' | 'full';
  days: number;
}

export function DueNotice({ due, onDismiss }: { due: Due; onDismiss(): void }): ReactNode {
  const maintenance = useMaintenance();
  if (useStore(maintenance.task)) return null;
  const isFull = due.depth === 'full';
  const check = (): void => {
    location.assign(linkWith('view', 'health'));
    void maintenance.verify(due.depth);
  };
  return (
    <Notice tone="info" title="A check is due" dismiss={{ label: 'Not now', onClick: onDismiss }}>
      <p>
        The vault has not been {isFull ? 'read in full' : 'checked'} for {count(due.days, 'day')}.{' '}
        <code>strew serve</code> would do it for you.
      </p>
      <button type="button" className="button small primary" onClick={check}>
        {isFull ? 'Read everything now' : 'Check a sample now'}
      </button>
    </Notice>
  );
}
