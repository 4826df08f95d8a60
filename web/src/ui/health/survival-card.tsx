import type { ReactNode } from 'react';
import type { FileTally } from '../../engine/index.ts';
import { count } from '../../engine/util/text.ts';
import { describeSurvival } from '../../engine/vault/upkeep/words.ts';
import { capitalised } from '../words.ts';

export function SurvivalCard({ files }: { files: FileTally | undefined }): ReactNode {
  const weakened = new Set(files?.weakest.map(({ survives }) => survives));
  const toneOf = (survives: number): string => {
    if (survives < 0) return 'bad';
    return survives === 0 || weakened.has(survives) ? 'warn' : 'good';
  };
  return (
    <section className="card side-card" aria-label="Files by the losses they survive">
      <div className="card-heading">
        <h2>What your files survive</h2>
        {files && <span>{count(files.total, 'file')}</span>}
      </div>
      {files?.total === 0 && <small>There are no files yet.</small>}
      <ul className="survival">
        {files?.bySurvival.map(({ survives, files: amount }) => (
          <li key={survives} className={`tone-${toneOf(survives)}`}>
            <span>{capitalised(describeSurvival(survives))}</span>
            <span>{count(amount, 'file')}</span>
            <i style={{ width: `${(100 * amount) / files.total}%` }} />
          </li>
        ))}
      </ul>
      {files && files.weakened > 0 && (
        <details>
          <summary>{count(files.weakened, 'weakened file')}</summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <ul className="weakest" tabIndex={0} aria-label="Weakened files">
            {files.weakest.map(({ path, survives }) => (
              <li key={path}>
                <bdi>{path}</bdi>
                <small>{describeSurvival(survives)}</small>
              </li>
            ))}
          </ul>
          {files.weakened > files.weakest.length && (
            <small>These are the weakest {count(files.weakest.length, 'file')}.</small>
          )}
        </details>
      )}
    </section>
  );
}
