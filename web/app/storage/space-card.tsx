import type { ReactNode } from 'react';
import { formatBytes, SPACE_PARTS, type SpacePart, type Usage } from '../../engine/index.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import type { Current } from '../state/use-current.ts';

const MEANINGS: Record<SpacePart, string> = {
  files: 'The current version of each.',
  versions: 'What they do not share with a current file.',
  trash: 'Emptying it moves this to History.',
  thumbnails: 'They go when their files do.',
  history: 'Deleted files that can still come back.',
  links: 'Each link is a copy, until it ends.',
  freeable: 'Nothing needs it any more.',
  other: 'Checksums, unfinished uploads and small gaps.',
};

export function SpaceCard({ usage: { value, error } }: { usage: Current<Usage> }): ReactNode {
  return (
    <section className="card storage-card" aria-label="What takes the space">
      <div className="storage-heading">
        <div>
          <h2>What takes the space</h2>
          <p role="status">
            {value
              ? `${formatBytes(value.heldBytes)} at your providers, spare shares included.`
              : error === undefined && 'Adding up…'}
          </p>
        </div>
      </div>
      <FailureNotice title="The sizes could not be read" error={error} />
      {value && (
        <>
          <span className="bar" aria-hidden="true">
            {SPACE_PARTS.map(({ id }) => (
              <i
                key={id}
                className={`space-${id}`}
                style={{ width: `${(100 * value.space[id]) / (value.heldBytes || 1)}%` }}
              />
            ))}
          </span>
          <ul className="space-parts">
            {SPACE_PARTS.map(({ id, title }) => (
              <li key={id} className={`space-${id}`}>
                <strong>{title}</strong>
                <span>{formatBytes(value.space[id])}</span>
                <small>{MEANINGS[id]}</small>
              </li>
            ))}
          </ul>
        </>
      )}
    </section>
  );
}
