import type { ReactNode } from 'react';
import { RetentionField } from '../trash/retention-field.tsx';

export function RetentionCard(): ReactNode {
  return (
    <section className="card side-card" aria-label="Retention">
      <h2>Trash and versions</h2>
      <RetentionField of="trashDays" />
      <RetentionField of="versionDays" />
      <small>
        These hold on every device. What is older is deleted the next time you free space, under
        Health, and takes room at your providers until then.
      </small>
    </section>
  );
}
