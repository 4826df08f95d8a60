import './details.css';
import { Files, History, X } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useRef } from 'react';
import {
  count,
  type Entry,
  type FileEntry,
  formatBytes,
  schemeById,
  splitPath,
  thumbnailOf,
} from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { EntryIcon } from '../files/entry-icon.tsx';
import { useFilesView } from '../files/files-view.ts';
import { HealthBadge } from '../files/health-badge.tsx';
import { Name } from '../files/name.tsx';
import { keyOfEntry, nameOfFolder, outermost, TOP_NAME } from '../files/places.ts';
import { showVersions } from '../files/use-file-actions.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { useOverlays } from '../state/overlays.ts';
import { formatTime } from '../words.ts';
import { Facts } from './facts.tsx';
import { Shares } from './shares.tsx';

interface Props {
  folder: string;
  selected: Entry[];
}

/** About the selection or, without one, the open folder. */
export function DetailsPanel({ folder, selected }: Props): ReactNode {
  const { showsDetails } = useFilesView();
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const element = panel.current as HTMLElement;
    // On a narrow screen it covers the list.
    if (getComputedStyle(element).position === 'absolute') element.focus();
  }, []);
  const [first] = selected;
  const isMany = selected.length > 1;
  const subject = first ?? { type: 'folder' as const, name: nameOfFolder(folder), path: folder };
  const close = (): void => showsDetails.set(false);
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
        <h2>{isMany ? count(selected.length, 'item') : <Name of={subject.name} />}</h2>
        <IconButton icon={X} label="Close the details" onClick={close} />
      </div>
      {isMany && <ManyFacts entries={selected} />}
      {!isMany && first?.type === 'file' && <FileFacts key={keyOfEntry(first)} file={first} />}
      {!isMany && subject.type === 'folder' && (
        <FolderFacts key={subject.path} path={subject.path} />
      )}
    </aside>
  );
}

function locationOf(path: string): ReactNode {
  return <Name of={splitPath(path).folder || TOP_NAME} />;
}

function FileFacts({ file }: { file: FileEntry }): ReactNode {
  const overlays = useOverlays();
  const taken = thumbnailOf(file)?.taken;
  return (
    <>
      <Facts
        facts={{
          Size: <span title={count(file.size, 'byte')}>{formatBytes(file.size)}</span>,
          'Link to': file.link !== undefined && <Name of={file.link} />,
          Taken: taken && formatTime(Date.parse(taken)),
          Modified: formatTime(file.modified),
          Stored: formatTime(file.stored),
          Folder: locationOf(file.path),
        }}
      />
      <button type="button" className="button small" onClick={() => showVersions(overlays, file)}>
        <History size={15} />
        {count(file.earlier.length + 1, 'version')}
      </button>
      <Shares file={file} />
    </>
  );
}

function FolderFacts({ path }: { path: string }): ReactNode {
  const vault = useVault();
  const { value: totals } = useFromVault(
    useCallback(() => vault.totals({ type: 'folder', path }), [vault, path]),
  );
  const schemes = [...(totals?.schemes ?? [])].map((id) => schemeById(id).title);
  return (
    <Facts
      facts={{
        Holds: totals ? count(totals.files, 'file') : '…',
        Size: totals ? formatBytes(totals.bytes) : '…',
        Folder: path !== '' && locationOf(path),
        Scheme: schemes.join(', '),
        Safety: totals && <HealthBadge isExplained totals={totals} />,
      }}
    />
  );
}

function ManyFacts({ entries }: { entries: Entry[] }): ReactNode {
  const vault = useVault();
  const add = useCallback(
    async (signal: AbortSignal) => {
      const sum = { files: 0, bytes: 0 };
      for (const entry of outermost(entries)) {
        signal.throwIfAborted();
        const totals = entry.type === 'file' ? undefined : await vault.totals(entry);
        sum.files += totals?.files ?? 1;
        sum.bytes += entry.type === 'file' ? entry.size : (totals?.bytes ?? 0);
      }
      return sum;
    },
    [vault, entries],
  );
  const { value: sum } = useFromVault(add);
  return (
    <Facts
      facts={{
        'In all': sum ? count(sum.files, 'file') : '…',
        Size: sum ? formatBytes(sum.bytes) : '…',
      }}
    />
  );
}
