import type { ReactNode } from 'react';
import { Notice } from '../../../app/parts/notice.tsx';
import { BUILD_NAMES, withoutAddresses } from '../../../app/words.ts';
import { count } from '../../../engine/util/index.ts';
import { PARTIAL_NOTE } from '../../notes.ts';
import type { LabReport } from '../../report.ts';
import { formatDate, reportName } from '../words.ts';

export function ResultHeading({
  report,
  file,
}: {
  report: LabReport;
  file?: string | undefined;
}): ReactNode {
  const { date, cores, build } = report.environment;
  const notes = [...new Set(report.notes.map(withoutAddresses))];
  const title = report.disturbance ? 'These results are not reliable' : 'About these results';
  const facts = [formatDate(date), count(cores, 'core'), `${BUILD_NAMES[build]} kernel`];
  return (
    <>
      <div className="result-heading">
        <h2>
          Results for <bdi>{reportName(report)}</bdi>
        </h2>
        <small>{[...facts, ...(file ? [`loaded from ${file}`] : [])].join(' · ')}</small>
      </div>
      {notes.length > 0 && (
        <Notice tone="warn" title={notes.includes(PARTIAL_NOTE) ? 'Partial results' : title}>
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Notice>
      )}
    </>
  );
}
