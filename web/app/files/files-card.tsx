import '../list/list.css';
import type { ReactNode } from 'react';
import { count } from '../../engine/index.ts';
import { useVaultWatch } from '../drive/use-vault.ts';
import { Grid } from '../list/grid.tsx';
import { LoadingList } from '../list/placeholders.tsx';
import { useOrganiser } from '../organise/organiser.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { NextUploadNotice } from '../protection/next-upload-notice.tsx';
import { useStore } from '../state/store.ts';
import { startDragging } from './dragging.ts';
import { EmptyListing } from './empty-listing.tsx';
import { EntryCells } from './entry-cells.tsx';
import { FilesBar } from './files-bar.tsx';
import { keyOfEntry } from './places.ts';
import { StatusBar } from './status-bar.tsx';
import { useFileActions } from './use-file-actions.tsx';
import { type FolderView, useFolderCommands } from './use-folder-commands.tsx';
import { COLUMNS, type Listing } from './use-listing.ts';

type Props = FolderView & { isSearching: boolean; listing: Listing | undefined; error: unknown };

export function FilesCard({ isSearching, listing, error, ...view }: Props): ReactNode {
  const { folder, list } = view;
  const { reload } = useVaultWatch();
  const actions = useFileActions();
  const busy = useStore(useOrganiser().busy);
  const commands = useFolderCommands(view);
  return (
    <section className="files list-card card" aria-label="Files">
      <FilesBar folder={folder} commands={commands} isSearching={isSearching} />
      <NextUploadNotice />
      <FailureNotice
        title={isSearching ? 'The search failed' : 'This folder cannot be listed'}
        error={error}
        onRetry={reload}
      />
      {!listing && error === undefined && (
        <LoadingList text={isSearching ? 'Searching…' : 'Loading the folder…'} />
      )}
      {listing?.entries.length === 0 && <EmptyListing listing={listing} />}
      {listing && listing.entries.length > 0 && (
        <Grid
          key={`${listing.folder}\0${listing.query}`}
          {...view}
          label="Files and folders"
          columns={COLUMNS}
          actions={actions.all}
          quick={actions.download}
          backgroundCommands={commands.all}
          nameOf={({ name }) => name}
          cellsOf={(entry) => <EntryCells entry={entry} showsFolder={isSearching} />}
          attributesOf={(entry, index) => ({
            draggable: true,
            'aria-busy': busy.has(keyOfEntry(entry)),
            'data-folder': entry.type === 'folder' ? entry.path : undefined,
            onDragStart({ dataTransfer }) {
              if (!list.has(entry)) list.pick(index, 'only');
              startDragging(dataTransfer, list.has(entry) ? list.selected : [entry]);
            },
          })}
          onOpen={actions.open}
        />
      )}
      <StatusBar>{listing && summaryOf(listing)}</StatusBar>
    </section>
  );
}

function summaryOf({ query, entries, isCutShort }: Listing): string {
  if (!query) return count(entries.length, 'item');
  const matches = count(entries.length, 'match', 'matches');
  return isCutShort ? `The first ${matches}. Add a word to narrow them down.` : matches;
}
