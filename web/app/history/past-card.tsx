import { ArchiveRestore, Download, Eye, FolderOpen, History, Trash2 } from 'lucide-react';
import { memo, type ReactNode, useEffect, useEffectEvent } from 'react';
import { count, type Entry, formatBytes } from '../../engine/index.ts';
import { useVaultWatch } from '../drive/use-vault.ts';
import { AddressedPreview, openPreview } from '../files/addressed-preview.tsx';
import { Breadcrumbs } from '../files/breadcrumbs.tsx';
import { NameCell, Whereabouts } from '../files/entry-cells.tsx';
import { Name } from '../files/name.tsx';
import { keyOfEntry, nameOfFolder } from '../files/places.ts';
import { useOrder } from '../files/use-listing.ts';
import type { Action } from '../list/commands.ts';
import { Grid } from '../list/grid.tsx';
import { EmptyList, LoadingList } from '../list/placeholders.tsx';
import { type List, useList } from '../list/use-list.ts';
import { useOrganiser } from '../organise/organiser.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { goTo, linkToHistory, linkToPastTrash } from '../state/address.ts';
import { useOverlays } from '../state/overlays.ts';
import { useStore } from '../state/store.ts';
import { useDownloads } from '../transfers/vault-downloads.ts';
import { formatTime, quoted } from '../words.ts';
import { RestoreFolderDialog } from './restore-folder-dialog.tsx';
import { useRestorer } from './restorer.ts';
import { useHeadingFocus } from './use-heading-focus.ts';
import { PAST_COLUMNS, type PastListing, type Place, usePast } from './use-past.ts';
import { DiscardCommand } from './way-out.tsx';

const NO_ENTRIES: Entry[] = [];

/** A folder, or the trash, as it was at one point. */
export function PastCard({ at, ...place }: Place & { at: string }): ReactNode {
  const { reload } = useVaultWatch();
  const busy = useStore(useOrganiser().busy);
  const [order, setOrder] = useOrder();
  const { caption, discardPoint, listing, error } = usePast(at, place, order);
  const list = useList(listing?.entries ?? NO_ENTRIES, keyOfEntry, `${place.isTrash}${place.path}`);
  usePointAt(place.path, list);
  const actions = usePastActions(at, listing, discardPoint === undefined);
  const isThere =
    listing?.folder?.path === place.path || list.items.some(({ path }) => path === place.path);
  return (
    <section className="history past list-card card" aria-label="The past">
      <div className="notice tone-warn">
        <History size={18} />
        <div className="notice-body">
          <h2 ref={useHeadingFocus()} tabIndex={-1}>
            You are looking at the past, which is read-only
          </h2>
          <p role="status">{caption}</p>
          {discardPoint && (
            <p>
              Files can be downloaded, but not restored while the list of files is rewritten. To
              make the vault what you see here, save the recovery kit and run{' '}
              <DiscardCommand point={discardPoint} />
            </p>
          )}
          <a className="lone-link" href={linkToHistory('')}>
            Choose another time
          </a>
        </div>
      </div>
      <div className="list-bar">
        {place.isTrash ? (
          <h1>Trash</h1>
        ) : (
          <Breadcrumbs
            folder={listing?.folder?.path ?? place.path}
            linkTo={(folder) => linkToHistory(folder, at)}
          />
        )}
        {listing?.folder && !discardPoint && (
          <button type="button" className="button" onClick={actions.restoreFolder}>
            {listing.folder.path ? 'Restore folder…' : 'Restore all…'}
          </button>
        )}
      </div>
      <FailureNotice title="This point in history cannot be shown" error={error} onRetry={reload} />
      {!listing && error === undefined && <LoadingList text="Loading the past…" />}
      {listing?.entries.length === 0 && (
        <EmptyList icon={place.isTrash ? Trash2 : FolderOpen} title="Nothing was here then">
          <p>Choose another time to see what came before or after.</p>
        </EmptyList>
      )}
      {listing && listing.entries.length > 0 && (
        <Grid
          label="Files and folders in the past"
          list={list}
          columns={PAST_COLUMNS}
          order={order}
          onOrder={setOrder}
          actions={actions.all}
          quick={actions.quick}
          nameOf={({ name }) => name}
          cellsOf={(entry) => <PastCells entry={entry} origin={listing.origins.get(entry)} />}
          attributesOf={(entry) => ({ 'aria-busy': busy.has(keyOfEntry(entry)) })}
          onOpen={actions.open}
        />
      )}
      <AddressedPreview entries={listing?.entries} past={listing?.past} />
      <div className="status-bar">
        <span role="status">
          {listing?.folder &&
            !isThere &&
            `There was no ${quoted(nameOfFolder(place.path))} then · `}
          {listing && count(listing.entries.length, 'item')}
        </span>
        <a
          className="button quiet"
          href={place.isTrash ? linkToHistory('', at) : linkToPastTrash(at)}
        >
          {place.isTrash ? 'Show the files as they were' : 'Show the trash as it was'}
        </a>
      </div>
    </section>
  );
}

/** Where the address names a file, this selects it in its folder. */
function usePointAt(path: string, list: List<Entry>): void {
  const isListed = list.items.some((entry) => entry.path === path);
  const select = useEffectEvent((wanted: string) =>
    list.pick(
      list.items.findIndex((entry) => entry.path === wanted),
      'only',
    ),
  );
  useEffect(() => {
    if (isListed) select(path);
  }, [path, isListed]);
}

function usePastActions(at: string, listing: PastListing | undefined, canRestore: boolean) {
  const overlays = useOverlays();
  const downloads = useDownloads();
  const restorer = useRestorer();
  const open = (entry: Entry): void => {
    if (!listing) return;
    if (entry.type === 'file') openPreview(entry);
    else if (listing.isTrash) overlays.toast.set({ text: 'Restore it first, to open it' });
    else goTo(linkToHistory(entry.path, at));
  };
  const restore: Action<Entry> = {
    label: 'Restore',
    icon: ArchiveRestore,
    run: (entries) => listing && restorer.restore(listing.past, entries),
  };
  const download: Action<Entry> = {
    label: 'Download',
    icon: Download,
    keys: ['Mod+S'],
    run: (entries) => listing && downloads.start(entries, listing.past),
  };
  const restoreFolder = (): void => {
    if (!listing?.folder) return;
    const { past, folder } = listing;
    overlays.show((close) => (
      <RestoreFolderDialog
        folder={folder.path}
        time={past.time}
        onRestore={(removeOthers) => restorer.restore(past, [folder], removeOthers)}
        onClose={close}
      />
    ));
  };
  const all: Action<Entry>[] = [
    {
      label: 'Open',
      icon: Eye,
      isInMenuOnly: true,
      fits: (entries) => entries.length === 1,
      run: ([entry]) => entry && open(entry),
    },
    ...(canRestore ? [restore] : []),
    download,
  ];
  return { all, quick: canRestore ? restore : download, restoreFolder, open };
}

const PastCells = memo(function PastCells(props: {
  entry: Entry;
  origin: string | undefined;
}): ReactNode {
  const { entry, origin } = props;
  const size = entry.type === 'file' ? formatBytes(entry.size) : '';
  const name = (
    <span data-opens>
      <Name of={entry.name} hasTitle />
    </span>
  );
  return (
    <>
      <NameCell entry={entry} name={name}>
        {origin !== undefined && <Whereabouts path={origin} />}
        <span className="narrow-only">{size}</span>
      </NameCell>
      <td className="column-size">{size}</td>
      <td className="column-modified">{formatTime(entry.modified)}</td>
    </>
  );
});
