import type { ReactNode } from 'react';
import type { LastVerify, VerifyReport } from '../../engine/index.ts';
import { formatBytes, formatDuration, STAGE_LABELS } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';
import { Notice } from '../parts/notice.tsx';
import { useStore } from '../state/store.ts';
import type { Current } from '../state/use-current.ts';
import { formatTime, withoutAddresses } from '../words.ts';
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
  const button = (label: string, start: () => Promise<void>): ReactNode => (
    <button type="button" className="button" disabled={!!task} onClick={start}>
      {label}
    </button>
  );
  const remarks = [...(report?.faults ?? []), ...(report?.notes ?? [])];
  return (
    <section className="card side-card" aria-label="Verify and repair">
      <h2>Verify and repair</h2>
      <LastVerifyLines last={last} />
      {remarks
        .filter((it) => !outcome?.lines?.includes(it))
        .map((it) => (
          <p key={it}>{withoutAddresses(it)}</p>
        ))}
      <div className="actions">
        {button('Verify everything', () => maintenance.verify('full'))}
        {button('Check a sample', () => maintenance.verify('quick'))}
        {button('Repair', () => maintenance.repair())}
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
          <small>{formatTime(outcome.time)}</small>
        </Notice>
      )}
    </section>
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
