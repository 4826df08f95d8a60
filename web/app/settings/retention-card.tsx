import type { ReactNode } from 'react';
import type { Drive } from '../drive/vault-watch.ts';
import { RetentionField } from '../trash/retention-field.tsx';

export function RetentionCard({ drive }: { drive: Drive }): ReactNode {
  return (
    <section className="card side-card" aria-label="Retention">
      <h2>Trash and versions</h2>
      <RetentionField drive={drive} of="trashDays" />
      <RetentionField drive={drive} of="versionDays" />
      <small>
        These hold on every device. What is older is deleted the next time you free space, under
        Health, and takes room at your providers until then.
      </small>
    </section>
  );
}
