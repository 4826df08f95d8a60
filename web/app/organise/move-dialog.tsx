import './move-dialog.css';
import { ArrowLeft, ChevronRight, Folder, FolderPlus } from 'lucide-react';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { count, type Entry, splitPath } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { Name } from '../files/name.tsx';
import { canCopyInto, canMoveInto, keyOfEntry, nameOfFolder, trailTo } from '../files/places.ts';
import { compareNames, sortInSlices } from '../list/order.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { nameOrCount } from '../words.ts';
import { useNewFolder } from './new-folder.tsx';
import { useOrganiser } from './organiser.ts';

const MOST_SHOWN = 200;
const MOST_WITHOUT_FILTER = 12;

interface Props {
  verb: 'Move' | 'Copy';
  entries: Entry[];
  onClose(): void;
}

/** Moving or copying without dragging: walk to a folder, and leave them there. */
export function MoveDialog({ verb, entries, onClose }: Props): ReactNode {
  const vault = useVault();
  const organiser = useOrganiser();
  const askForNewFolder = useNewFolder();
  const [folder, setFolder] = useState(() => splitPath(entries[0]?.path ?? '').folder);
  const [filter, setFilter] = useState('');
  const heading = useRef<HTMLHeadingElement>(null);
  const load = useCallback(
    async (signal: AbortSignal) => {
      const moving = new Set(entries.map(keyOfEntry));
      const all = await vault.list({ path: folder });
      const inner = all.filter((it) => it.type === 'folder' && !moving.has(keyOfEntry(it)));
      const sorted = await sortInSlices(inner, (a, b) => compareNames(a.name, b.name), signal);
      return { folder, inner: sorted };
    },
    [vault, entries, folder],
  );
  const { value, error } = useFromVault(load);
  const inner = value?.folder === folder ? value.inner : undefined;
  const matches = inner?.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const enter = (path: string): void => {
    setFolder(path);
    setFilter('');
    heading.current?.focus();
  };
  return (
    <Dialog
      title={`${verb} ${nameOrCount(entries)}`}
      onClose={onClose}
      actions={
        <button
          type="button"
          className="button primary"
          disabled={!(verb === 'Move' ? canMoveInto : canCopyInto)(entries, folder)}
          onClick={() => {
            onClose();
            if (verb === 'Move') organiser.moveInto(entries, folder);
            else organiser.copyInto(entries, folder);
          }}
        >
          {verb} here
        </button>
      }
    >
      <div className="move-place">
        {folder !== '' && (
          <IconButton
            icon={ArrowLeft}
            label="Up one folder"
            onClick={() => enter(splitPath(folder).folder)}
          />
        )}
        <h3
          ref={heading}
          tabIndex={-1}
          data-focus-first
          title={trailTo(folder).map(nameOfFolder).join(' › ')}
        >
          <bdi>{nameOfFolder(folder)}</bdi>
        </h3>
        <button
          type="button"
          className="button small"
          onClick={() => askForNewFolder(folder, ({ path }) => enter(path))}
        >
          <FolderPlus size={16} />
          New folder
        </button>
      </div>
      {inner && inner.length > MOST_WITHOUT_FILTER && (
        <label className="field">
          <span className="unseen">Filter the folders</span>
          <input
            placeholder="Filter the folders"
            autoComplete="off"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        </label>
      )}
      <FailureNotice title="This folder cannot be listed" error={error} />
      <ul className="move-folders" aria-label="Folders">
        {matches?.slice(0, MOST_SHOWN).map(({ name, path }) => (
          <li key={path}>
            <button type="button" onClick={() => enter(path)}>
              <Folder size={18} />
              <Name of={name} />
              <ChevronRight size={16} />
            </button>
          </li>
        ))}
        {!matches && error === undefined && <li className="remark">Loading…</li>}
        {matches?.length === 0 && <li className="remark">No folders here</li>}
        {matches && matches.length > MOST_SHOWN && (
          <li className="remark">Filter to see {count(matches.length - MOST_SHOWN, 'other')}</li>
        )}
      </ul>
    </Dialog>
  );
}
