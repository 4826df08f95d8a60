import {
  ArrowDownUp,
  CheckCheck,
  ClipboardPaste,
  FolderPlus,
  FolderUp,
  History,
  Info,
  Keyboard,
  Undo2,
  Upload,
} from 'lucide-react';
import { lazy, type RefObject, useRef } from 'react';
import type { Entry } from '../../engine/index.ts';
import type { Command } from '../list/commands.ts';
import { useCommandKeys } from '../list/keys.ts';
import { nextOrder, type Order } from '../list/order.ts';
import type { List } from '../list/use-list.ts';
import { useNewFolder } from '../organise/new-folder.tsx';
import { useOrganiser } from '../organise/organiser.ts';
import { readAddressPart } from '../state/address.ts';
import { useOverlays } from '../state/overlays.ts';
import { useStore } from '../state/store.ts';
import { nameOrCount } from '../words.ts';
import { useFilesView } from './files-view.ts';
import { COLUMNS } from './use-listing.ts';
import { useViewMode } from './view-mode.ts';

const ShortcutsDialog = lazy(async () => ({
  default: (await import('./shortcuts-dialog.tsx')).ShortcutsDialog,
}));

export interface FolderView {
  folder: string;
  list: List<Entry>;
  order: Order;
  onOrder(order: Order): void;
}

export interface FolderCommands {
  /** For the folder's menu. */
  all: Command[];
  newFolder(): void;
  toggleDetails(): void;
  filesInput: RefObject<HTMLInputElement | null>;
  folderInput: RefObject<HTMLInputElement | null>;
}

/** What can be done whatever is selected. Their keys work while the folder shows. */
export function useFolderCommands(view: FolderView): FolderCommands {
  const overlays = useOverlays();
  const filesView = useFilesView();
  const askForNewFolder = useNewFolder();
  const { folder, list, order, onOrder } = view;
  const { showsDetails } = filesView;
  const filesInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);
  const newFolder = (): void => askForNewFolder(folder, (made) => filesView.goToEntry(made));
  const toggleDetails = (): void => showsDetails.set(!showsDetails.get());
  const goUp = (): void => {
    if (readAddressPart('search') !== '') filesView.leaveSearch();
    else if (folder !== '') filesView.goToEntry({ type: 'folder', path: folder });
  };
  const isTimeline = useViewMode() === 'timeline';
  const sorting = COLUMNS.filter(({ compare }) => compare).map(({ id, title }, index) => ({
    label: `Sort by ${title.toLowerCase()}${order.by === id ? ', in reverse' : ''}`,
    icon: ArrowDownUp,
    startsGroup: index === 0,
    run: () => onOrder(nextOrder(order, id)),
  }));
  const organiser = useOrganiser();
  const held = useStore(organiser.clipboard.held);
  const lastStep = useStore(organiser.undoStack.steps).at(-1);
  const paste = (): void => {
    filesView.leaveSearch();
    organiser.clipboard.paste(folder);
  };
  const all: Command[] = [
    {
      label: 'Upload files',
      icon: Upload,
      keys: ['Alt+U'],
      run: () => filesInput.current?.click(),
    },
    { label: 'Upload folder', icon: FolderUp, run: () => folderInput.current?.click() },
    { label: 'New folder', icon: FolderPlus, keys: ['Alt+N'], run: newFolder },
    ...(held
      ? [{ label: `Paste ${nameOrCount(held.entries)}`, icon: ClipboardPaste, run: paste }]
      : []),
    ...(lastStep ? [{ label: `Undo: ${lastStep.text}`, icon: Undo2, run: organiser.undo }] : []),
    ...(isTimeline ? [] : sorting),
    { label: 'Select all', icon: CheckCheck, startsGroup: true, run: list.selectAll },
    { label: 'History', icon: History, run: () => filesView.goToHistory(folder) },
    { label: 'Details', icon: Info, keys: ['Alt+I'], run: toggleDetails },
    {
      label: 'Keyboard shortcuts',
      icon: Keyboard,
      keys: ['?'],
      run: () => overlays.show((close) => <ShortcutsDialog onClose={close} />),
    },
  ];
  useCommandKeys([
    ...all,
    { keys: ['Backspace', 'Alt+ArrowUp'], run: goUp },
    { keys: ['Mod+Z'], run: organiser.undo },
  ]);
  return { all, newFolder, toggleDetails, filesInput, folderInput };
}
