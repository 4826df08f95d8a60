import type { ReactNode } from 'react';
import {
  describeFreed,
  describeGcStep,
  describeGivingUp,
  describeWaiting,
  formatBytes,
  type GcProgress,
  LossNotAcceptedError,
  type Space,
  type UnreadableFile,
} from '../../engine/index.ts';
import { confirm } from '../parts/confirm.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { useOverlays } from '../state/overlays.ts';
import { useStore } from '../state/store.ts';
import { formatTime, withoutAddresses } from '../words.ts';
import { type AcceptedLoss, type CollectionState, useCollection } from './collection.ts';
import { TaskLine } from './task-line.tsx';

/** A card of the health and storage pages. `space` is undefined until it has been added up. */
export function FreeSpace({ space }: { space: Space | undefined }): ReactNode {
  const collection = useCollection();
  const state = useStore(collection.state);
  return (
    <section className="card side-card" aria-label="Free space">
      <h2>Free space</h2>
      {space && state.phase !== 'running' && <Prospect space={space} />}
      <small>
        Deleted files, ended links and cancelled uploads take room at your providers until you free
        it. This also looks for leftovers that no figure shows. Other devices can go on working.
      </small>
      <Outcome state={state} />
      {state.phase === 'running' ? (
        <Running progress={state.progress} onCancel={collection.cancel} />
      ) : (
        <div className="actions">
          <button type="button" className="button" onClick={() => collection.start()}>
            Free space now
          </button>
          <EraseHistory />
        </div>
      )}
    </section>
  );
}

function Prospect({ space: { freeable, history } }: { space: Space }): ReactNode {
  return (
    <p>
      <strong>
        {freeable > 0
          ? `About ${formatBytes(freeable)} can be freed now.`
          : 'Nothing is waiting to be freed.'}
      </strong>{' '}
      {history > 0 &&
        `Erasing history would free about ${formatBytes(history)}${freeable > 0 ? ' more' : ''}.`}
    </p>
  );
}

function Running(props: { progress: GcProgress | undefined; onCancel(): void }): ReactNode {
  const { progress, onCancel } = props;
  const { done = 0, total = 0, freedBytes } = progress ?? {};
  const details = [
    progress && describeGcStep(progress),
    freedBytes && `${formatBytes(freedBytes)} deleted`,
  ];
  return (
    <TaskLine
      title="Freeing space"
      details={details}
      done={done}
      total={total}
      onCancel={onCancel}
    />
  );
}

function Outcome({ state }: { state: CollectionState }): ReactNode {
  if (state.phase === 'idle' || state.phase === 'running') return null;
  if (state.phase === 'failed') {
    const { error } = state;
    if (!(error instanceof LossNotAcceptedError)) {
      return <FailureNotice title="Space could not be freed" error={error} />;
    }
    return (
      <Notice tone="bad" title="Space could not be freed">
        <p>{withoutAddresses(error.reason)}</p>
        <GiveUp
          effect={`This gives up ${withoutAddresses(error.loss)}.`}
          accepted={{ acceptLoss: true }}
        />
      </Notice>
    );
  }
  const { phase, report } = state;
  const { left = [], unreadableFiles = [], unreadableStripes = 0 } = report ?? {};
  const lost = unreadableFiles.filter(({ isLost }) => isLost);
  const isWhole = phase === 'done' && left.length === 0;
  const isDamaged = unreadableFiles.length + unreadableStripes > 0;
  const title = isDamaged
    ? 'Damaged data is in the way'
    : phase === 'cancelled'
      ? 'Cancelled. The next run does the rest'
      : 'Not everything could be freed';
  return (
    <Notice tone={isWhole ? 'info' : 'warn'} title={isWhole ? 'Done' : title}>
      {report && <p>{describeFreed(report)}</p>}
      {phase === 'done' && report?.waiting && <p>{describeWaiting(report.waiting, formatTime)}</p>}
      {left.map((sentence) => (
        <p key={sentence}>{withoutAddresses(sentence)}</p>
      ))}
      {lost.length > 0 && (
        <GiveUp
          effect={describeGivingUp(lost)}
          accepted={{ giveUp: (file) => lost.some((it) => isSameVersion(it, file)) }}
        />
      )}
    </Notice>
  );
}

function EraseHistory(): ReactNode {
  const overlays = useOverlays();
  const collection = useCollection();
  const ask = async (): Promise<void> => {
    const warning =
      'This erases all that has been deleted so far, on any device, and frees its space. History then starts afresh. Your files, and the versions and trash that have not expired, stay. This cannot be undone, so look through History first if any file is missing.';
    if (await confirm(overlays, 'Erase history?', 'Erase for good', warning)) {
      await collection.start({ now: true });
    }
  };
  return (
    <button type="button" className="button" onClick={ask}>
      Erase history…
    </button>
  );
}

function GiveUp(props: { effect: string; accepted: AcceptedLoss }): ReactNode {
  const overlays = useOverlays();
  const collection = useCollection();
  const { effect, accepted } = props;
  const ask = async (): Promise<void> => {
    const warning = `${effect} This cannot be undone, even if the missing data turns up again.`;
    if (await confirm(overlays, 'Give up what is lost?', 'Give up for good', warning)) {
      await collection.start(accepted);
    }
  };
  return (
    <button type="button" className="button small" onClick={ask}>
      Give up what is lost…
    </button>
  );
}

/** The files of one record share a version id. */
function isSameVersion({ removal: a }: UnreadableFile, { removal: b }: UnreadableFile): boolean {
  return a.path === b.path && a.records[0] === b.records[0];
}
