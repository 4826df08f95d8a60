import { createContext } from 'react';
import { splitPath } from '../../engine/index.ts';
import {
  goTo,
  linkToFolder,
  linkToHistory,
  linkToSearch,
  readAddressPart,
} from '../state/address.ts';
import { useProvided } from '../state/context.ts';
import { Store } from '../state/store.ts';
import type { Place } from './places.ts';

/** The state of the files page that is not in the address. It lasts while other pages show. */
export class FilesView {
  /** An entry to select as soon as the list has it. */
  readonly spotlight = new Store<Place | undefined>(undefined);
  readonly showsDetails = new Store(false);
  /** How far each folder and search was scrolled, for when Back returns to it. */
  readonly scrollTops = new Map<string, number>();

  goToFolder(folder: string): void {
    goTo(linkToFolder(folder));
  }

  /** Before something is added to the folder, which search results would hide. */
  leaveSearch(): void {
    if (readAddressPart('search') !== '') goTo(linkToSearch(''));
  }

  goToHistory(path: string): void {
    goTo(linkToHistory(path));
  }

  /** Opens its folder, and selects it there. */
  goToEntry(entry: Place): void {
    this.spotlight.set(entry);
    this.goToFolder(splitPath(entry.path).folder);
  }
}

export const FilesViewContext = createContext<FilesView | undefined>(undefined);
export const useFilesView = (): FilesView => useProvided(FilesViewContext);
