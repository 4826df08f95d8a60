import './details.css';
import { Files, History, X } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useRef } from 'react';
import { type Entry, type FileEntry, schemeById, splitPath } from '../../engine/index.ts';
import { count, formatBytes } from '../../engine/util/text.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { showVersions } from '../files/use-file-actions.tsx';
import { EntryIcon } from '../files/entry-icon.tsx';
import { HealthBadge } from '../files/health-badge.tsx';
import { keyOfEntry, nameOfFolder, outermost, TOP_NAME } from '../files/places.ts';
import { IconButton } from '../parts/icon-button.tsx';
import { useStore } from '../state/store.ts';
import { useCurrent } from '../state/use-current.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { formatTime } from '../words.ts';
import { Facts } from './facts.tsx';
import { Shares } from './shares.tsx';

interface Props {
  drive: Drive;
  folder: string;
  selected: Entry[];
}

/** About the selection or, without one, the open folder. */
export function DetailsPanel({ drive, folder, selected }: Props): ReactNode {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const element = panel.current as HTMLElement;
    // On a narrow screen it covers the list.
    if (getComputedStyle(element).position === 'absolute') element.focus();
  }, []);
  const [first] = selected;
  const isMany = selected.length > 1;
  const subject = first ?? { type: 'folder' as const, name: nameOfFolder(folder), path: folder };
  const close = (): void => drive.showsDetails.set(false);
  return (
    <aside
      ref={panel}
      className="details card"
      aria-label="Details"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it from here
      tabIndex={0}
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <div className="details-title">
        {isMany ? (
          <span className="entry-icon tone-plain">
            <Files size={18} />
          </span>
        ) : (
          <EntryIcon entry={subject} />
        )}
        <h2>{isMany ? count(selected.length, 'item') : <bdi>{subject.name}</bdi>}</h2>
        <IconButton icon={X} label="Close the details" onClick={close} />
      </div>
      {isMany && <ManyFacts drive={drive} entries={selected} />}
      {!isMany && first?.type === 'file' && (
        <FileFacts key={keyOfEntry(first)} drive={drive} file={first} />
      )}
      {!isMany && subject.type === 'folder' && (
        <FolderFacts key={subject.path} drive={drive} path={subject.path} />
      )}
    </aside>
  );
}

function locationOf(path: string): ReactNode {
  return <bdi>{splitPath(path).folder || TOP_NAME}</bdi>;
}

function FileFacts({ drive, file }: { drive: Drive; file: FileEntry }): ReactNode {
  return (
    <>
      <Facts
        facts={{
          Size: <span title={count(file.size, 'byte')}>{formatBytes(file.size)}</span>,
          Modified: formatTime(file.modified),
          Stored: formatTime(file.stored),
          Folder: locationOf(file.path),
        }}
      />
      <button type="button" className="button small" onClick={() => showVersions(drive, file)}>
        <History size={15} />
        {count(file.earlier.length + 1, 'version')}
      </button>
      <Shares drive={drive} file={file} />
    </>
  );
}

function FolderFacts({ drive, path }: { drive: Drive; path: string }): ReactNode {
  const { survey } = useStore(drive.state);
  const { value: totals } = useLoaded(useCallback(() => survey.totalsBelow(path), [survey, path]));
  const schemes = [...(totals?.schemes ?? [])].map((id) => schemeById(id).title);
  return (
    <Facts
      facts={{
        Holds: totals ? count(totals.files, 'file') : '…',
        Size: totals ? formatBytes(totals.bytes) : '…',
        Folder: path !== '' && locationOf(path),
        Scheme: schemes.join(', '),
        Survives: totals && <HealthBadge totals={totals} />,
      }}
    />
  );
}

function ManyFacts({ drive, entries }: { drive: Drive; entries: Entry[] }): ReactNode {
  const add = useCallback(
    async (signal: AbortSignal) => {
      const { survey } = drive.state.get();
      const sum = { files: 0, bytes: 0 };
      for (const entry of outermost(entries)) {
        signal.throwIfAborted();
        const totals = entry.type === 'file' ? undefined : await survey.totalsOf(entry);
        sum.files += totals?.files ?? 1;
        sum.bytes += entry.type === 'file' ? entry.size : (totals?.bytes ?? 0);
      }
      return sum;
    },
    [drive, entries],
  );
  const { value: sum } = useCurrent(add, drive.state);
  return (
    <Facts
      facts={{
        'In all': sum ? count(sum.files, 'file') : '…',
        Size: sum ? formatBytes(sum.bytes) : '…',
      }}
    />
  );
}
