import {
  Copy,
  CopyPlus,
  Download,
  Eye,
  FolderInput,
  FolderOpen,
  History,
  Info,
  Layers,
  Link2,
  Pencil,
  Scissors,
  Trash2,
} from 'lucide-react';
import { lazy } from 'react';
import type { Entry, FileEntry } from '../../engine/index.ts';
import type { Action } from '../list/commands.ts';
import { NameDialog } from '../organise/name-dialog.tsx';
import { useOrganiser } from '../organise/organiser.ts';
import { readAddressPart } from '../state/address.ts';
import type { Overlays } from '../state/overlays.ts';
import { useOverlays } from '../state/overlays.ts';
import { useDownloads } from '../transfers/vault-downloads.ts';
import { openPreview } from './addressed-preview.tsx';
import { useFilesView } from './files-view.ts';
import { outermost } from './places.ts';

const MoveDialog = lazy(async () => ({
  default: (await import('../organise/move-dialog.tsx')).MoveDialog,
}));
const ShareDialog = lazy(async () => ({
  default: (await import('../links/share-dialog.tsx')).ShareDialog,
}));
const VersionsDialog = lazy(async () => ({
  default: (await import('../details/versions-dialog.tsx')).VersionsDialog,
}));

const isOne = (entries: Entry[]): boolean => entries.length === 1;
const isOneFile = (entries: Entry[]): boolean => isOne(entries) && entries[0]?.type === 'file';

export interface FileActions {
  /** In the order of the menu. */
  all: Action<Entry>[];
  download: Action<Entry>;
  open(entry: Entry): void;
}

/** What can be done with selected files and folders. Menus, the bar and the keys all come from here. */
export function useFileActions(): FileActions {
  const overlays = useOverlays();
  const downloads = useDownloads();
  const organiser = useOrganiser();
  const filesView = useFilesView();
  const open = (entry: Entry): void =>
    entry.type === 'folder' ? filesView.goToFolder(entry.path) : openPreview(entry);
  const askForName = (entry: Entry): void =>
    overlays.show((close) => (
      <NameDialog
        title={`Rename the ${entry.type}`}
        verb="Rename"
        initial={entry.name}
        isFile={entry.type === 'file'}
        onName={(name) => organiser.rename(entry, name)}
        onClose={close}
      />
    ));
  const askForFolder = (verb: 'Move' | 'Copy', entries: Entry[]): void =>
    overlays.show((close) => <MoveDialog verb={verb} entries={entries} onClose={close} />);
  const download: Action<Entry> = {
    label: 'Download',
    icon: Download,
    keys: ['Mod+S'],
    run: (entries) => downloads.start(outermost(entries)),
  };
  const all: Action<Entry>[] = [
    {
      label: 'Open',
      icon: Eye,
      isInMenuOnly: true,
      fits: isOne,
      run: ([entry]) => entry && open(entry),
    },
    download,
    {
      label: 'Share',
      icon: Link2,
      run: (entries) =>
        overlays.show((close) => <ShareDialog entries={outermost(entries)} onClose={close} />),
    },
    {
      label: 'Show in its folder',
      icon: FolderOpen,
      isInMenuOnly: true,
      fits: (entries) => isOne(entries) && readAddressPart('search').trim() !== '',
      run: ([entry]) => entry && filesView.goToEntry(entry),
    },
    {
      label: 'Rename',
      icon: Pencil,
      keys: ['F2'],
      startsGroup: true,
      fits: isOne,
      run: ([entry]) => entry && askForName(entry),
    },
    {
      label: 'Move to…',
      icon: FolderInput,
      keys: ['Alt+M'],
      run: (entries) => askForFolder('Move', entries),
    },
    {
      label: 'Copy to…',
      icon: CopyPlus,
      keys: ['Alt+C'],
      run: (entries) => askForFolder('Copy', entries),
    },
    {
      label: 'Cut',
      icon: Scissors,
      keys: ['Mod+X'],
      isInMenuOnly: true,
      run: (entries) => organiser.clipboard.take(entries, 'cut'),
    },
    {
      label: 'Copy',
      icon: Copy,
      keys: ['Mod+C'],
      isInMenuOnly: true,
      run: (entries) => organiser.clipboard.take(entries, 'copy'),
    },
    {
      label: 'Versions',
      icon: Layers,
      startsGroup: true,
      isInMenuOnly: true,
      fits: isOneFile,
      run: ([file]) => showVersions(overlays, file as FileEntry),
    },
    {
      label: 'History',
      icon: History,
      isInMenuOnly: true,
      fits: isOne,
      run: ([entry]) => entry && filesView.goToHistory(entry.path),
    },
    {
      label: 'Details',
      icon: Info,
      isInMenuOnly: true,
      run: () => filesView.showsDetails.set(true),
    },
    {
      label: 'Move to trash',
      icon: Trash2,
      keys: ['Delete', 'Mod+Backspace'],
      startsGroup: true,
      isDanger: true,
      run: (entries) => organiser.trash(entries),
    },
  ];
  return { all, download, open };
}

export function showVersions(overlays: Overlays, file: FileEntry): void {
  overlays.show((close) => <VersionsDialog file={file} onClose={close} />);
}
