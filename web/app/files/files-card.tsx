import '../list/list.css';
import { lazy, type ReactNode, Suspense } from 'react';
import { count } from '../../engine/index.ts';
import { useVaultWatch } from '../drive/use-vault.ts';
import { Grid } from '../list/grid.tsx';
import { LoadingList } from '../list/placeholders.tsx';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { NextUploadNotice } from '../protection/next-upload-notice.tsx';
import { EmptyListing } from './empty-listing.tsx';
import { EntryCells } from './entry-cells.tsx';
import { FilesBar } from './files-bar.tsx';
import { useFilesView } from './files-view.ts';
import { StatusBar } from './status-bar.tsx';
import { useEntryItems } from './use-entry-items.ts';
import { useFileActions } from './use-file-actions.tsx';
import { type FolderView, useFolderCommands } from './use-folder-commands.tsx';
import { COLUMNS, type Listing } from './use-listing.ts';
import { useViewMode } from './view-mode.ts';

const FileTiles = lazy(async () => ({
  default: (await import('../photos/file-tiles.tsx')).FileTiles,
}));

type Props = FolderView & { isSearching: boolean; listing: Listing | undefined; error: unknown };

export function FilesCard({ isSearching, listing, error, ...view }: Props): ReactNode {
  const { folder } = view;
  const { reload } = useVaultWatch();
  const actions = useFileActions();
  const items = useEntryItems();
  const { scrollTops } = useFilesView();
  const mode = useViewMode();
  const place = `${mode}\0${listing?.folder}\0${listing?.query}`;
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
      {listing && listing.entries.length > 0 && mode !== 'list' && (
        <CrashGuard key={place}>
          <Suspense fallback={<LoadingList text="Loading the folder…" />}>
            <FileTiles
              {...view}
              {...items}
              place={place}
              scrollTops={scrollTops}
              isTimeline={listing.isTimeline}
              actions={actions.all}
              backgroundCommands={commands.all}
              onOpen={actions.open}
            />
          </Suspense>
        </CrashGuard>
      )}
      {listing && listing.entries.length > 0 && mode === 'list' && (
        <Grid
          key={place}
          place={place}
          {...view}
          label="Files and folders"
          columns={COLUMNS}
          actions={actions.all}
          quick={actions.download}
          backgroundCommands={commands.all}
          nameOf={({ name }) => name}
          cellsOf={(entry) => <EntryCells entry={entry} showsFolder={isSearching} />}
          {...items}
          scrollTops={scrollTops}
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
