import { ProviderError } from '../errors.ts';
import {
  type ByteRange,
  isObjectName,
  isPackName,
  MAX_OBJECT_BYTES,
  OBJECT_KINDS,
  type ObjectKind,
  type ObjectName,
  splitName,
} from '../format/index.ts';
import {
  abortScope,
  type Bytes,
  equalBytes,
  mapAhead,
  randomBytes,
  sleep,
  toHex,
} from '../util/index.ts';
import { MAX_PAGE_NAMES, Refusal } from './node-protocol.ts';
import type { GetOptions, ListPage, Provider, RequestOptions } from './provider.ts';

const DRAFTS = 'tmp';
/** When it was begun, and a random part. */
const DRAFT_NAME = /^(\d{13})-[0-9a-f]{16}$/;
/** Deleting a draft that is in use only fails that put, so a wrong clock does no harm. */
const DRAFT_LIFE_MS = 24 * 3_600_000;
const TIDYING_MS = 10_000;
const LISTINGS_AT_ONCE = 4;
/** A caller may want only a page's first names, and each folder costs a request. */
const FOLDERS_A_PAGE = 16;

/** Files and folders on a server. A path has no slash at either end, and "" is the top folder. */
export interface FileTree {
  readonly clockOffsetMs?: number | undefined;
  /** The names in a folder, in any order. Undefined if the server finds no such folder. */
  list(folder: string, options: RequestOptions): Promise<string[] | undefined>;
  /** Undefined if the server does not find the file, for whatever reason. */
  read(path: string, range: ByteRange, options: GetOptions): Promise<Bytes | undefined>;
  /** Readies a folder for files. `checkTop` must pass before any folder is made. */
  makeFolder(folder: string, checkTop: () => Promise<void>, options: RequestOptions): Promise<void>;
  write(path: string, bytes: Bytes, options: RequestOptions): Promise<void>;
  /** False, with nothing moved, if `to` is taken and `replaces` is not set. */
  move(from: string, to: string, replaces: boolean, options: RequestOptions): Promise<boolean>;
  /** False if the server does not find the file. */
  remove(path: string, options: RequestOptions): Promise<boolean>;
  /** Whether a write shows only once it is whole, so that it needs no draft. */
  writesWhole?(options: RequestOptions): Promise<boolean>;
  /** Makes the top folder, for a new vault. */
  makeTop(options: RequestOptions): Promise<void>;
  answersUnseen?(options: RequestOptions): Promise<boolean>;
}

/** A folder that the tree remembered is no longer there. `makeFolder` will make it again. */
export class FolderGone extends ProviderError {
  constructor() {
    super('transient', 'one of its folders has gone');
  }
}

/**
 * Objects as files on a WebDAV server or an rclone remote. Such servers also answer "not found" when
 * their own storage fails, so an object is absent only if a listing succeeds without it.
 */
export class FileTreeProvider implements Provider {
  readonly #tree: FileTree;
  readonly answersUnseen: Provider['answersUnseen'];
  /** Once it has, an empty top folder is a disk that is no longer mounted. */
  #hasShownContent = false;
  #sweeping: Promise<void> | undefined;
  /** By name: the put that is moving its draft into place. */
  readonly #publishing = new Map<ObjectName, Promise<unknown>>();

  constructor(tree: FileTree) {
    this.#tree = tree;
    this.answersUnseen = tree.answersUnseen?.bind(tree);
  }

  get clockOffsetMs(): number | undefined {
    return this.#tree.clockOffsetMs;
  }

  prepare(options: RequestOptions = {}): Promise<void> {
    return this.#tree.makeTop(options);
  }

  put(name: ObjectName, bytes: Bytes, options: RequestOptions = {}): Promise<void> {
    return this.#put(name, bytes, options).catch((error) => {
      if (error instanceof FolderGone) return this.#put(name, bytes, options);
      throw error;
    });
  }

  async #put(name: ObjectName, bytes: Bytes, options: RequestOptions): Promise<void> {
    const path = pathOf(name);
    if (bytes.length > MAX_OBJECT_BYTES[splitName(name).kind]) throw new Refusal('too-large');
    const step = stepOf(options);
    let checking: Promise<void> | undefined;
    const checkTop = (): Promise<void> => (checking ??= this.#listing('', step).then(() => {}));
    await this.#tree.makeFolder(folderOf(path), checkTop, step);
    if (await this.#tree.writesWhole?.(step)) return this.#tree.write(path, bytes, options);

    await this.#tree.makeFolder(DRAFTS, checkTop, step);
    this.#sweeping ??= this.#sweepDrafts();
    const draft = `${DRAFTS}/${Date.now()}-${toHex(randomBytes(8))}`;
    try {
      await this.#tree.write(draft, bytes, options);
      this.#hasShownContent = true;
      await this.#inTurn(name, () => this.#publish(draft, path, bytes, step));
    } catch (error) {
      void this.#abandon(draft);
      throw error;
    }
  }

  async get(name: ObjectName, range: ByteRange, options: GetOptions = {}): Promise<Bytes> {
    const path = pathOf(name);
    const length = Math.min(range.length, MAX_OBJECT_BYTES[splitName(name).kind]);
    const bytes = await this.#tree.read(path, { offset: range.offset, length }, options);
    if (bytes) return bytes;
    await this.#confirmAbsent(path, options);
    throw new Refusal('no-such-object');
  }

  async list(
    kind: ObjectKind,
    after: ObjectName | undefined,
    options: RequestOptions = {},
  ): Promise<ListPage> {
    const step = stepOf(options);
    const namesIn = async (folder: string, signal = step.signal): Promise<ObjectName[]> =>
      (await this.#listing(folder, { ...step, signal }))
        .map((file) => `${kind}/${file}`)
        .filter(isObjectName)
        .filter((name) => folderOf(pathOf(name)) === folder && name > (after ?? ''));
    if (!isPackName(`${kind}/`)) return pageOf(await namesIn(kind));

    const first = after ? splitName(after).rest.slice(0, 2) : '';
    const folders = (await this.#listing(kind, step))
      .filter((part) => /^[0-9a-f]{2}$/.test(part) && part >= first)
      .sort()
      .map((part) => `${kind}/${part}`);
    let names: ObjectName[] = [];
    let listed = 0;
    for await (const more of mapAhead(folders, LISTINGS_AT_ONCE, step.signal, namesIn)) {
      names = names.concat(more);
      listed += 1;
      if (names.length > (listed < FOLDERS_A_PAGE ? MAX_PAGE_NAMES : 0)) break;
    }
    return pageOf(names, listed < folders.length);
  }

  async delete(name: ObjectName, options: RequestOptions = {}): Promise<void> {
    const path = pathOf(name);
    if (!(await this.#tree.remove(path, options))) await this.#confirmAbsent(path, options);
  }

  /** Servers replace a file by deleting it first, so a sound copy is left alone. */
  async #publish(draft: string, path: string, bytes: Bytes, step: RequestOptions): Promise<void> {
    if (await this.#tree.move(draft, path, false, step)) return;
    const stored = await this.#tree.read(path, { offset: 0, length: bytes.length + 1 }, step);
    if (stored && equalBytes(stored, bytes)) await this.#tree.remove(draft, step);
    else await this.#tree.move(draft, path, true, step);
  }

  /** Some servers lock a name while they move a file there, and refuse a second move. */
  async #inTurn(name: ObjectName, task: () => Promise<void>): Promise<void> {
    const turn = (this.#publishing.get(name) ?? Promise.resolve()).then(task, task);
    this.#publishing.set(name, turn);
    try {
      await turn;
    } finally {
      if (this.#publishing.get(name) === turn) this.#publishing.delete(name);
    }
  }

  /** A missing folder is empty only if the folder above it is there, and lacks it. */
  async #listing(folder: string, options: RequestOptions): Promise<string[]> {
    const hadContent = this.#hasShownContent;
    const names = await this.#tree.list(folder, options);
    options.onQueueMoved?.();
    if (folder === '') {
      const hasContent = [DRAFTS, ...OBJECT_KINDS].some((it) => names?.includes(it));
      if (!names || (hadContent && !hasContent)) throw new Refusal('folder-missing');
      this.#hasShownContent ||= hasContent;
      return names;
    }
    if (names) {
      this.#hasShownContent ||= names.length > 0;
      return names;
    }
    if (!(await this.#isListed(folder, options))) return [];
    // A put may have made it meanwhile.
    const again = await this.#tree.list(folder, options);
    if (again) return again;
    throw new ProviderError('transient', 'it lists a folder that it cannot open');
  }

  async #isListed(path: string, options: RequestOptions): Promise<boolean> {
    const names = await this.#listing(folderOf(path), options);
    return names.includes(path.slice(path.lastIndexOf('/') + 1));
  }

  async #confirmAbsent(path: string, options: RequestOptions): Promise<void> {
    if (!(await this.#isListed(path, stepOf(options)))) return;
    throw new ProviderError('transient', 'it lists a file that it cannot open');
  }

  /** Twice, since the server may still be taking the draft in. */
  async #abandon(draft: string): Promise<void> {
    await tidying((options) => this.#tree.remove(draft, options));
    await sleep(1000);
    await tidying((options) => this.#tree.remove(draft, options));
  }

  /** Deletes the drafts that a killed program has left. */
  #sweepDrafts(): Promise<void> {
    return tidying(async (options) => {
      for (const name of (await this.#tree.list(DRAFTS, options)) ?? []) {
        const isStale = Date.now() - Number(DRAFT_NAME.exec(name)?.[1]) > DRAFT_LIFE_MS;
        if (isStale) await this.#tree.remove(`${DRAFTS}/${name}`, options);
      }
    });
  }
}

/** Packs are spread over 256 folders, since a listing has no pages. Records are listed too often for that. */
function pathOf(name: ObjectName): string {
  if (!isObjectName(name)) throw new Refusal('bad-request', 'that is no object’s name');
  const { kind, rest } = splitName(name);
  return isPackName(name) ? `${kind}/${rest.slice(0, 2)}/${rest}` : name;
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

function pageOf(found: ObjectName[], hasMore = false): ListPage {
  const names = [...new Set(found)].sort();
  return { names: names.slice(0, MAX_PAGE_NAMES), more: hasMore || names.length > MAX_PAGE_NAMES };
}

/** For a request beside the one that moves the object: its bytes are signs of life, but no progress. */
function stepOf({ onProgress: _, ...options }: RequestOptions): RequestOptions {
  return { ...options, onProgress: () => options.onQueueMoved?.() };
}

/** Work that nobody waits for. What it leaves, a later sweep deletes. */
async function tidying(task: (options: RequestOptions) => Promise<unknown>): Promise<void> {
  const { signal, abort } = abortScope(AbortSignal.timeout(TIDYING_MS));
  await task({ signal }).catch(() => {});
  abort();
}
