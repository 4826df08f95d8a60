import type { Skipped } from '../../../web/engine/index.ts';

/** What became of a file that is now in place. */
export interface Written {
  /** A local file had the same content, and was left there. */
  isUnchanged: boolean;
  /** Why one of its attributes could not be set. */
  metaFault: string | undefined;
}

/** An entry that is restored as `target`, since its own name could not be used. */
export interface Renamed extends Skipped {
  target: string;
}

/** What one restore has done so far. */
export class RestoreReport {
  target: string;
  /** Those that are in place, the unchanged ones too. */
  files = 0;
  bytes = 0;
  unchangedFiles = 0;
  readonly renamed: Renamed[] = [];
  readonly failed: Skipped[] = [];
  /** Where local folders lie now that were in the way of stored files. */
  readonly setAside: { path: string; folder: string }[] = [];
  /** Whether --overwrite would restore some of `failed`. */
  needsOverwrite = false;
  /** One for each entry whose attributes could not all be set. */
  readonly metaFaults: string[] = [];

  constructor(target: string) {
    this.target = target;
  }

  addFile(size: number, { isUnchanged, metaFault }: Written): void {
    this.files += 1;
    this.bytes += size;
    if (isUnchanged) this.unchangedFiles += 1;
    if (metaFault) this.metaFaults.push(metaFault);
  }
}
