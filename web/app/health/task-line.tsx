import './task-line.css';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  /** The empty ones are left out. */
  details: (string | false | number | undefined)[];
  done: number;
  total: number;
  onCancel(): void;
}

/** The button that starts a task may be far from where it shows. */
function reveal(line: HTMLElement | null): void {
  line?.scrollIntoView({ block: 'nearest' });
}

/** A long task on the health page. */
export function TaskLine({ title, details, done, total, onCancel }: Props): ReactNode {
  return (
    <div className="transfer health-task" ref={reveal}>
      <div className="transfer-text">
        <span role="status">{title}</span>
        <p>{details.filter(Boolean).join(' · ')}</p>
      </div>
      <button type="button" className="button small" onClick={onCancel}>
        Cancel
      </button>
      <progress aria-label="Progress" value={total > 0 ? done / total : 0} />
    </div>
  );
}
