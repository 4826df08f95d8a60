import { Download, type LucideIcon } from 'lucide-react';
import type { Entry } from '../../engine/index.ts';
import type { Drive } from '../drive/drive.ts';

/** Something to do with the selection. It appears in the action bar and in the context menu. */
export interface FileAction {
  label: string;
  icon: LucideIcon;
  /** Whether it is offered for these entries, of which there is at least one. */
  fits?(entries: Entry[]): boolean;
  run(drive: Drive, entries: Entry[]): void;
}

export const FILE_ACTIONS: FileAction[] = [
  {
    label: 'Download',
    icon: Download,
    run(drive, entries) {
      for (const entry of entries) drive.download(entry);
    },
  },
];
