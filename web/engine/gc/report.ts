import type { Expired } from './expiry.ts';
import type { UnreadableFile } from './unreadable.ts';

/** What history still holds of removed files. */
export interface Waiting {
  /** At the providers. */
  bytes: number;
  /** When the last of it can be freed, in milliseconds since 1970. */
  until: number;
  /** If some was removed longer ago than the window lasts: when this device first saw that. */
  watchedSince: number | undefined;
}

export interface GcReport extends Expired {
  /** Bytes of deleted packs, less those of the packs that repacking wrote. */
  freedBytes: number;
  /** Whether disks may gain less than that, as some packs' schemes let them keep repeats once. */
  mayFreeLess: boolean;
  deletedPacks: number;
  /** Unused stripes that wait out a day, in a vault whose listings may lag. */
  markedStripes: number;
  repackedStripes: number;
  expiredUploads: number;
  expiredLinks: number;
  /** Undefined if nothing is. */
  waiting: Waiting | undefined;
  /** What could not be done this time, each as a sentence. The next run tries again. */
  left: string[];
  /** While there is one, no stripe is deleted or repacked. `left` names them too. */
  unreadableFiles: UnreadableFile[];
  /** The unreadable files that this run removed, as `giveUp` allowed. */
  givenUpFiles: UnreadableFile[];
  /** Stripes that were due for repacking, and could not be read. */
  unreadableStripes: number;
}

export interface GcProgress extends GcReport {
  step: 'looking' | 'deleting' | 'repacking';
  /** Packs or stripes of this step. Both are 0 while it is looking. */
  done: number;
  total: number;
}

export interface GcOptions {
  /** Erases history too, so that nothing which has been removed can come back. */
  now?: boolean | undefined;
  /** Gives up, for good, whatever the catalog's missing records stored. */
  acceptLoss?: boolean | undefined;
  /** Whether to remove a version whose list of extents is lost. */
  giveUp?: ((file: UnreadableFile) => boolean) | undefined;
  onProgress?: ((progress: GcProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
}
