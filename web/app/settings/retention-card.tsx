import type { ReactNode } from 'react';
import { RetentionField } from '../trash/retention-field.tsx';

export function RetentionCard(): ReactNode {
  return (
    <section className="card side-card" aria-label="Retention">
      <h2>Trash, versions and history</h2>
      <RetentionField of="trashDays" />
      <RetentionField of="versionDays" />
      <small>What is older is deleted the next time you free space, under Health.</small>
      <RetentionField of="historyDays" />
      <small>
        History can bring back whatever was deleted, which takes room at your providers for that
        long. A shorter time takes effect only once the longer one has passed: going from 30 days to
        7 takes 30 days. All three settings hold on every device.
      </small>
    </section>
  );
}
