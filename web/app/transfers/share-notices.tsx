import type { ReactNode } from 'react';
import type { ProviderProblem } from '../../engine/index.ts';
import { Notice } from '../parts/notice.tsx';
import { lossOf, withoutAddresses } from '../words.ts';
import type { SlowProvider } from './transfer.ts';

export function SlowNotice({ provider }: { provider: SlowProvider }): ReactNode {
  const { label, survives, skip } = provider;
  const name = withoutAddresses(label);
  return (
    <Notice tone="warn" title={`Waiting for ${name}, which is slow`}>
      <p>
        If you skip it, these files survive{' '}
        {survives > 0 ? `only ${lossOf(survives)}` : 'no further loss'}, until you repair the vault
        on the Health page.
      </p>
      <button type="button" className="button small" onClick={skip}>
        Skip {name}
      </button>
    </Notice>
  );
}

export function LackingNotice({ lacking }: { lacking: readonly ProviderProblem[] }): ReactNode {
  return (
    <Notice tone="warn" title="Some shares were not stored">
      {lacking.map(({ provider, cause }) => (
        <p key={provider}>
          <bdi>{withoutAddresses(provider)}</bdi>: {cause}.
        </p>
      ))}
      <p>Repair, on the Health page, sends them.</p>
    </Notice>
  );
}
