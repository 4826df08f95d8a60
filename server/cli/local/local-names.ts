import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { open, unlink } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { getOrAdd, StrewError } from '../../../web/engine/index.ts';
import { errnoOf } from '../../node/util/files.ts';
import { lstatIfPresent } from './disk.ts';
import { onDisk } from './name-bytes.ts';
import { isPlainName } from './safe-path.ts';

/** A substitute's length at each try: what most file systems allow, what eCryptfs does, and least. */
const SUBSTITUTE_BYTES = [255, 143, 32];
const TAG_DIGITS = 8;
const MAX_EXTENSION_BYTES = 12;
/** Such a name, at the end of a short path, needs no asking the file system. */
const ORDINARY_NAME = /^[\p{L}\p{N} _.,()+@#=~-]+$/u;
const ORDINARY_NAME_BYTES = 128;
const ORDINARY_PATH_BYTES = 1000;
const UNUSUAL_CHARACTERS = /[^\p{L}\p{M}\p{N} _.,()+@#=~-]/gu;
const NOT_ALLOWED = 'this file system does not allow its name';
const NAME_FAULTS: Record<string, string> = {
  ENAMETOOLONG: 'its name is too long for this file system',
  EINVAL: NOT_ALLOWED,
  EILSEQ: NOT_ALLOWED,
};

export type EntryType = 'file' | 'folder';

export interface LocalFolder {
  path: string;
  /** This restore made it, so it holds nothing else. */
  isNew: boolean;
}

export interface LocalName {
  name: string;
  /** Why the stored name could not be used, if this is a substitute. */
  cause: string | undefined;
}

/** Tries to remove an entry of the wrong type that has a stored entry's name. */
type Clear = (localPath: string) => Promise<boolean>;

/** Paths that some file system takes for the same have the same key. */
export function foldedPath(path: string): string {
  // Unpaired surrogates that stand for no byte, which a browser can store, all become U+FFFD.
  return Buffer.from(onDisk(path)).toString().normalize('NFC').toUpperCase().toLowerCase();
}

/** Gives each entry of one restore a name of its own that the file system can hold. */
export class LocalNames {
  /** The paths that it has given, by their folder and then their folded name. */
  readonly #given = new Map<string, Map<string, string[]>>();

  /** Once all of a folder's entries have their names. */
  forget(folder: LocalFolder): void {
    this.#given.delete(folder.path);
  }

  #givenIn(folder: LocalFolder): Map<string, string[]> {
    return getOrAdd(this.#given, folder.path, () => new Map());
  }

  /** A stored name always has the same substitutes, so a second restore finds the first one's. */
  async choose(
    folder: LocalFolder,
    stored: string,
    type: EntryType,
    clear?: Clear,
  ): Promise<LocalName> {
    let cause: string | undefined;
    for (const name of candidatesFor(stored)) {
      const fault = await this.#whyUnfit(folder, name, type, name === stored ? clear : undefined);
      if (fault === undefined) {
        const path = join(folder.path, name);
        getOrAdd(this.#givenIn(folder), foldedPath(name), () => []).push(path);
        return { name, cause };
      }
      cause ??= fault;
    }
    throw new StrewError('failed', `${cause}, and no substitute name can be used either`);
  }

  async #whyUnfit(
    folder: LocalFolder,
    name: string,
    type: EntryType,
    clear: Clear | undefined,
  ): Promise<string | undefined> {
    if (!isPlainName(name)) return NOT_ALLOWED;
    const path = join(folder.path, name);
    const similar = this.#givenIn(folder).get(foldedPath(name)) ?? [];
    const isOrdinary =
      ORDINARY_NAME.test(name) &&
      Buffer.byteLength(name) <= ORDINARY_NAME_BYTES &&
      Buffer.byteLength(path) <= ORDINARY_PATH_BYTES;
    if (isOrdinary && folder.isNew && similar.length === 0) return undefined;
    try {
      const present = await lstatIfPresent(path);
      if (present) {
        const isGiven = folder.isNew || (await isAmong(present, similar));
        const fault = whyTaken(present, type, isGiven);
        return fault && !isGiven && (await clear?.(path)) ? undefined : fault;
      }
      // Some file systems refuse a name only when it is created.
      if (!isOrdinary) {
        await (await open(onDisk(path), 'wx', 0o600)).close();
        await unlink(onDisk(path));
      }
      return undefined;
    } catch (error) {
      const fault = NAME_FAULTS[errnoOf(error) ?? ''];
      if (fault) return fault;
      throw error;
    }
  }
}

async function isAmong({ ino }: BigIntStats, paths: readonly string[]): Promise<boolean> {
  for (const path of paths) {
    const other = await lstatIfPresent(path);
    if (other?.ino === ino) return true;
  }
  return false;
}

function whyTaken(present: BigIntStats, type: EntryType, isGiven: boolean): string | undefined {
  if (present.isDirectory() && type === 'file') return 'a folder has the same name';
  if (isGiven) return 'this file system takes it and another stored name for the same';
  if (present.isFile()) return type === 'file' ? undefined : 'a file has the same name';
  if (present.isDirectory()) return undefined;
  // A file replaces a link, but a folder's entries would be written through it.
  if (present.isSymbolicLink() && type === 'file') return undefined;
  return 'a link, pipe or device has the same name';
}

function* candidatesFor(name: string): Generator<string> {
  yield name;
  const tame = name.replace(UNUSUAL_CHARACTERS, '_');
  const dotted = extname(tame);
  const isExtension = /^\.\w+$/.test(dotted) && dotted.length <= MAX_EXTENSION_BYTES;
  const extension = isExtension ? dotted : '';
  for (const bytes of SUBSTITUTE_BYTES) {
    const tag = createHash('sha256').update(`${bytes} ${name}`, 'utf16le').digest('hex');
    const ending = `~${tag.slice(0, TAG_DIGITS)}${extension}`;
    const stem = [...tame.slice(0, tame.length - extension.length)];
    while (Buffer.byteLength(stem.join('') + ending) > bytes) stem.pop();
    yield stem.join('') + ending;
  }
}
