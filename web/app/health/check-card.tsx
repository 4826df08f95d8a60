import type { ReactNode } from 'react';
import type { LastVerify, VerifyReport } from '../../engine/index.ts';
import { count, formatBytes, formatDuration, STAGE_LABELS } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';
import { Notice } from '../parts/notice.tsx';
import { SurvivalLine } from '../providers/survival-line.tsx';
import { useStore } from '../state/store.ts';
import type { Current } from '../state/use-current.ts';
import { withoutAddresses } from '../words.ts';
import { LastVerifyLines } from './last-verify.tsx';
import type { Task } from './maintenance.ts';
import { useMaintenance } from './maintenance.ts';
import { TaskLine } from './task-line.tsx';

interface Props {
  report: VerifyReport | undefined;
  last: Current<LastVerify | undefined>;
}

export function CheckCard({ report, last }: Props): ReactNode {
  const maintenance = useMaintenance();
  const task = useStore(maintenance.task);
  const outcome = useStore(maintenance.outcome);
  const isDamaged = report?.verdict === 'damaged';
  const button = (label: string, isPrimary: boolean, start: () => Promise<void>): ReactNode => (
    <button
      type="button"
      className={isPrimary ? 'button primary' : 'button'}
      disabled={!!task}
      onClick={start}
    >
      {label}
    </button>
  );
  const remarks = [...(report?.faults ?? []), ...(report?.notes ?? [])];
  return (
    <section className="card side-card" aria-label="Verify and repair">
      {report ? (
        <Headline report={report} />
      ) : (
        <p className="safety tone-plain">Asking the providers…</p>
      )}
      <LastVerifyLines last={last} />
      {remarks
        .filter((it) => !outcome?.lines?.includes(it))
        .map((it) => (
          <p key={it}>{withoutAddresses(it)}</p>
        ))}
      <div className="actions">
        {button('Verify everything', !isDamaged, () => maintenance.verify('full'))}
        {button('Check a sample', false, () => maintenance.verify('quick'))}
        {button('Repair', isDamaged, () => maintenance.repair())}
      </div>
      <small>
        Verifying downloads every pack and changes no file. Repair downloads what it needs to
        rebuild, and the packs in buckets, which cannot check their own. Your files stay readable
        meanwhile.
      </small>
      {task && <TaskProgress task={task} />}
      {outcome && (
        <Notice tone={outcome.tone} title={outcome.title}>
          {outcome.lines?.map((line) => (
            <p key={line}>{withoutAddresses(line)}</p>
          ))}
          {outcome.error !== undefined && <Cause error={outcome.error} />}
        </Notice>
      )}
    </section>
  );
}

function Headline({ report }: { report: VerifyReport }): ReactNode {
  const unreadable = report.files.bySurvival.filter(({ survives }) => survives < 0);
  const lost = unreadable.reduce((sum, it) => sum + it.files, 0);
  return (
    <SurvivalLine survival={report} hasTrouble={report.verdict !== 'sound'}>
      {lost > 0 && `. ${count(lost, 'file')} cannot be read in full now`}
    </SurvivalLine>
  );
}

function TaskProgress({ task }: { task: Task }): ReactNode {
  const { title, stage, doneBytes, totalBytes, bytesPerSecond } = task;
  const details = [
    STAGE_LABELS[stage],
    totalBytes > 0 && `${formatBytes(doneBytes)} of ${formatBytes(totalBytes)}`,
    bytesPerSecond && `${formatBytes(bytesPerSecond)}/s`,
    bytesPerSecond && `${formatDuration((totalBytes - doneBytes) / bytesPerSecond)} left`,
  ];
  return (
    <TaskLine
      title={title}
      details={details}
      done={doneBytes}
      total={totalBytes}
      onCancel={task.cancel}
    />
  );
}
