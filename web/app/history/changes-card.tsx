import '../files/entry.css';
import {
  ArchiveRestore,
  FolderInput,
  FolderPlus,
  History,
  type LucideIcon,
  Pencil,
  Settings,
  Trash2,
  TriangleAlert,
  Upload,
} from 'lucide-react';
import { type ReactNode, useCallback, useId, useState } from 'react';
import {
  type Change,
  type ChangeKind,
  count,
  describeChange,
  describeDoubt,
  isWithin,
  pointBefore,
} from '../../engine/index.ts';
import { useFromVault, useVault, useVaultWatch } from '../drive/use-vault.ts';
import { nameOfFolder } from '../files/places.ts';
import { EmptyList, LoadingList } from '../list/placeholders.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { linkToHistory, linkToPastTrash, useLinkWith } from '../state/address.ts';
import { formatTime, quoted } from '../words.ts';
import { TimeForm } from './time-form.tsx';
import { useHeadingFocus } from './use-heading-focus.ts';
import { WayOut } from './way-out.tsx';

const CHANGES_AT_ONCE = 100;

const LOOKS: Record<ChangeKind, [icon: LucideIcon, tone: string]> = {
  stored: [Upload, 'accent'],
  'made-folder': [FolderPlus, 'accent'],
  restored: [ArchiveRestore, 'good'],
  moved: [FolderInput, 'info'],
  changed: [Pencil, 'warn'],
  trashed: [Trash2, 'warn'],
  removed: [Trash2, 'bad'],
  'removed-from-trash': [Trash2, 'bad'],
  'version-removed': [Trash2, 'bad'],
  expired: [Trash2, 'plain'],
  retention: [Settings, 'plain'],
  'false-snapshot': [TriangleAlert, 'bad'],
  'newer-format': [TriangleAlert, 'bad'],
  start: [History, 'plain'],
};

/** The changes at or below `path`, newest first. */
export function ChangesCard({ path }: { path: string }): ReactNode {
  const { history, retention } = useVault();
  const { reload } = useVaultWatch();
  const [limit, setLimit] = useState(CHANGES_AT_ONCE);
  const load = useCallback(
    async (signal: AbortSignal) => {
      const found = await history.list({ path, limit: limit + 1, signal });
      const since = await history.since({ signal });
      const { historyDays } = await retention.get();
      return { changes: found.slice(0, limit), hasMore: found.length > limit, since, historyDays };
    },
    [history, retention, path, limit],
  );
  const { value, error } = useFromVault(load);
  const settingsLink = useLinkWith('view', 'settings');
  const allLink = useLinkWith('path', '');
  return (
    <section className="history list-card card" aria-label="History">
      <div className="list-bar">
        <h1 ref={useHeadingFocus()} tabIndex={-1} title={path}>
          History{path && ` of ${quoted(nameOfFolder(path))}`}
        </h1>
        {path && (
          <a className="button" href={allLink}>
            All changes
          </a>
        )}
      </div>
      <div className="history-body">
        {value?.since !== undefined && (
          <div className="history-rule">
            <TimeForm path={path} since={value.since} />
            <small>
              History reaches back to {formatTime(value.since)}. It is{' '}
              <a href={settingsLink}>kept for {count(value.historyDays, 'day')}</a>, and then until
              you free space.
            </small>
          </div>
        )}
        {value?.changes.some(({ kind }) => kind === 'false-snapshot') && (
          <Notice
            tone="bad"
            title="A device has rewritten the list of files, and may be hiding some"
          >
            <p>Nothing is destroyed yet, so do not erase history. If files are missing or wrong:</p>
            <WayOut>
              Choose <b>Just after</b> at the last good change, and check your files there. That
              page gives its ID.
            </WayOut>
          </Notice>
        )}
        <FailureNotice title="History cannot be listed" error={error} onRetry={reload} />
        {!value && error === undefined && <LoadingList text="Loading history…" />}
        {value?.changes.length === 0 && (
          <EmptyList icon={History} title="No changes in history">
            <p>
              What you store, move and delete is listed here, so that you can go back to before it.
            </p>
          </EmptyList>
        )}
        {value && value.changes.length > 0 && (
          <ul className="changes" aria-label="Changes">
            {value.changes.map((change) => (
              <ChangeItem key={change.id} change={change} within={path} />
            ))}
          </ul>
        )}
      </div>
      <div className="status-bar">
        <span role="status">
          {value && (value.hasMore ? 'The latest ' : '') + count(value.changes.length, 'change')}
        </span>
        {value?.hasMore && (
          <button type="button" className="button quiet" onClick={() => setLimit(2 * limit)}>
            Show older changes
          </button>
        )}
      </div>
    </section>
  );
}

function ChangeItem({ change, within }: { change: Change; within: string }): ReactNode {
  const { id, kind, path, to = path, time, canUndo } = change;
  const [Icon, tone] = LOOKS[kind];
  const doubt = describeDoubt(change);
  const textId = useId();
  const narrowed = (place: string): string => (isWithin(within, place) ? within : place);
  const before =
    kind === 'removed-from-trash'
      ? linkToPastTrash(pointBefore(id))
      : linkToHistory(narrowed(path), pointBefore(id));
  return (
    <li>
      <span className={`entry-icon tone-${tone}`}>
        <Icon size={17} />
      </span>
      <p id={textId}>
        <span>{describeChange(change)}</span>
        <small>{doubt ? `By ${formatTime(time)}; ${doubt}` : formatTime(time)}</small>
      </p>
      <div className="actions">
        {canUndo && (
          <a className="button small" href={before} aria-describedby={textId}>
            Just before
          </a>
        )}
        {kind !== 'newer-format' && (
          <a
            className="button small"
            href={linkToHistory(narrowed(to), id)}
            aria-describedby={textId}
          >
            Just after
          </a>
        )}
      </div>
    </li>
  );
}
