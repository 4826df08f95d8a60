import type { ReactNode } from 'react';
import type { FileCounts, VerifyReport } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { Name } from '../files/name.tsx';
import { capitalised, lossOf } from '../words.ts';

export function SurvivalCard({ report }: { report: VerifyReport | undefined }): ReactNode {
  const files = report?.files;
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
            <span>{capitalised(standingOf(survives))}</span>
            <span>{count(amount, 'file')}</span>
            <div>
              <i style={{ width: `${(100 * amount) / files.total}%` }} />
            </div>
          </li>
        ))}
      </ul>
      {report && (
        <>
          <Weakened counts={report.files} noun="file" label="Weakened files" />
          <Weakened
            counts={report.versions}
            noun="earlier version"
            label="Weakened earlier versions"
          />
          <Weakened
            counts={report.trash}
            noun="file"
            place=" in the trash"
            label="Weakened files in the trash"
          />
          <Weakened
            counts={report.history}
            noun="removed file"
            place=" in history"
            label="Weakened files in history"
          />
        </>
      )}
    </section>
  );
}

function standingOf(survives: number): string {
  if (survives < 0) return `cannot be read: ${count(-survives, 'share')} short`;
  return survives === 0 ? 'no further loss of a provider' : lossOf(survives);
}

interface WeakenedProps {
  counts: FileCounts;
  noun: string;
  place?: string;
  label: string;
}

function Weakened({ counts: { weakened, weakest }, noun, place, label }: WeakenedProps): ReactNode {
  if (weakened === 0) return null;
  return (
    <details open={weakest.some(({ survives }) => survives < 0)}>
      <summary>
        {count(weakened, `weakened ${noun}`)}
        {place}
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <ul className="weakest" tabIndex={0} aria-label={label}>
        {weakest.map(({ path, survives }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a path comes once for each of its versions
          <li key={index}>
            <Name of={path} />
            <small>{standingOf(survives)}</small>
          </li>
        ))}
      </ul>
      {weakened > weakest.length && (
        <small>These are the weakest {count(weakest.length, noun)}.</small>
      )}
    </details>
  );
}
