import { type ReactNode, useCallback } from 'react';
import { count } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { Notice } from '../parts/notice.tsx';
import { RetentionField } from './retention-field.tsx';

export function RetentionCard(): ReactNode {
  return (
    <section className="card side-card" aria-label="Retention">
      <h2>Trash, versions and history</h2>
      <RetentionField of="trashDays" />
      <RetentionField of="versionDays" />
      <small>What is older is deleted the next time you free space, under Storage.</small>
      <RetentionField of="historyDays" />
      <LongerWindow />
      <small>
        History can bring back whatever was deleted, which takes room at your providers for that
        long. All three settings hold on every device.
      </small>
    </section>
  );
}

/** Shows while a shorter time for history has not yet taken effect. */
function LongerWindow(): ReactNode {
  const vault = useVault();
  const load = useCallback(async () => {
    const inForce = await vault.historyDaysInForce();
    return inForce > (await vault.retention.get()).historyDays ? inForce : undefined;
  }, [vault]);
  const { value: days } = useFromVault(load);
  if (days === undefined) return null;
  return (
    <Notice tone="info" title={`History is still kept for ${count(days, 'day')}`}>
      <p>
        The shorter time starts {count(days, 'day')} after it was chosen, so that no device can use
        it to destroy files early.
      </p>
    </Notice>
  );
}
