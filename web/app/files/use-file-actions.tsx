import {
  Download,
  Eye,
  FolderInput,
  FolderOpen,
  History,
  Info,
  Link2,
  Pencil,
  Trash2,
} from 'lucide-react';
import { lazy } from 'react';
import type { Entry, FileEntry } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import type { Action } from '../list/commands.ts';
import { NameDialog } from '../organise/name-dialog.tsx';
import { goToEntry, goToFolder, outermost } from './places.ts';

const MoveDialog = lazy(async () => ({
  default: (await import('../organise/move-dialog.tsx')).MoveDialog,
}));
const DrivePreview = lazy(async () => ({
  default: (await import('../preview/drive-preview.tsx')).DrivePreview,
}));
const ShareDialog = lazy(async () => ({
  default: (await import('../links/share-dialog.tsx')).ShareDialog,
}));
const VersionsDialog = lazy(async () => ({
  default: (await import('../details/versions-dialog.tsx')).VersionsDialog,
}));

const isOne = (entries: Entry[]): boolean => entries.length === 1;
const isOneFile = (entries: Entry[]): boolean => isOne(entries) && entries[0]?.type === 'file';

export const DOWNLOAD: Action<Entry> = {
  label: 'Download',
  icon: Download,
  keys: ['Mod+S'],
  run: (drive, entries) => drive.download(outermost(entries)),
};

/** In the order of the menu. */
export const FILE_ACTIONS: Action<Entry>[] = [
  {
    label: 'Open',
    icon: Eye,
    isInMenuOnly: true,
    fits: isOne,
    run: (drive, [entry], listed) => entry && openEntry(drive, entry, listed),
  },
  DOWNLOAD,
  {
    label: 'Share',
    icon: Link2,
    fits: isOne,
    run: (drive, [entry]) =>
      entry &&
      drive.overlays.show((close) => <ShareDialog drive={drive} entry={entry} onClose={close} />),
  },
  {
    label: 'Show in its folder',
    icon: FolderOpen,
    isInMenuOnly: true,
    fits: (entries, drive) => isOne(entries) && drive.query.get().trim() !== '',
    run: (drive, [entry]) => entry && goToEntry(drive, entry),
  },
  {
    label: 'Rename',
    icon: Pencil,
    keys: ['F2'],
    startsGroup: true,
    fits: isOne,
    run: (drive, [entry]) => entry && askForName(drive, entry),
  },
  {
    label: 'Move to…',
    icon: FolderInput,
    keys: ['Alt+M'],
    run: (drive, entries) =>
      drive.overlays.show((close) => (
        <MoveDialog drive={drive} entries={entries} onClose={close} />
      )),
  },
  {
    label: 'Versions',
    icon: History,
    isInMenuOnly: true,
    fits: isOneFile,
    run: (drive, [file]) => showVersions(drive, file as FileEntry),
  },
  {
    label: 'Details',
    icon: Info,
    isInMenuOnly: true,
    run: (drive) => drive.showsDetails.set(true),
  },
  {
    label: 'Move to trash',
    icon: Trash2,
    keys: ['Delete', 'Mod+Backspace'],
    startsGroup: true,
    isDanger: true,
    run: (drive, entries) => drive.organiser.trash(entries),
  },
];

export function openEntry(drive: Drive, entry: Entry, listed: readonly Entry[]): void {
  if (entry.type === 'folder') goToFolder(drive, entry.path);
  else showPreview(drive, entry, listed);
}

export function showVersions(drive: Drive, file: FileEntry): void {
  drive.overlays.show((close) => <VersionsDialog drive={drive} file={file} onClose={close} />);
}

function showPreview(drive: Drive, file: FileEntry, listed: readonly Entry[]): void {
  const files = listed.filter((entry) => entry.type === 'file');
  drive.overlays.show((close) => (
    <DrivePreview
      drive={drive}
      files={files}
      index={files.indexOf(file)}
      onMove={(index) => drive.spotlight.set(files[index])}
      onClose={close}
    />
  ));
}

function askForName(drive: Drive, entry: Entry): void {
  drive.overlays.show((close) => (
    <NameDialog
      title={`Rename the ${entry.type}`}
      verb="Rename"
      initial={entry.name}
      isFile={entry.type === 'file'}
      onName={(name) => drive.organiser.rename(entry, name)}
      onClose={close}
    />
  ));
}
