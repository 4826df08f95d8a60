import type { ReactNode } from 'react';
import { formatBytes } from '../../engine/index.ts';
import { withoutAddresses } from '../words.ts';
import type { Progress } from './transfer.ts';

/** What each provider has moved, drawn against the one that has moved most. */
export function ProviderParts({ providers }: Pick<Progress, 'providers'>): ReactNode {
  const most = Math.max(1, ...providers.map(({ bytes }) => bytes));
  return (
    <ul className="provider-parts" aria-label="Each provider’s part">
      {providers.map(({ label, bytes }) => (
        <li key={label}>
          <bdi>{withoutAddresses(label)}</bdi>
          <span>{formatBytes(bytes)}</span>
          <i style={{ width: `${Math.round((100 * bytes) / most)}%` }} />
        </li>
      ))}
    </ul>
  );
}
