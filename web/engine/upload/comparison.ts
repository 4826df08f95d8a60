import {
  type Catalog,
  type FileEntry,
  type FolderEntry,
  findAgain,
  findClash,
  isMarked,
  KEYS,
  type Version,
  versionsOf,
} from '../catalog/index.ts';
import { isUnreadable } from '../errors.ts';
import { Ancestry, type AncestryParts, type Stamps, withSameContent } from '../files/index.ts';
import { isSameMeta, type PartialMeta, storableMetaOf, whyInvalid } from '../format/index.ts';
import { type Inventory, soundPacksOf } from '../repair/index.ts';
import { type Coding, DEFAULT_SCHEME, schemeById } from '../schemes/index.ts';
import type { FileSource, FolderSource, Source, Stripe } from '../transfer/index.ts';
import { chunksOf, isSameJson } from '../util/index.ts';
import { findChanged } from './changed.ts';

/** The providers' packs are listed once for this many. */
const SOURCES_AT_ONCE = 20_000;

/** How a source stands to the vault. */
export type Comparison =
  | { state: 'refused'; source: Source; cause: string }
  /** 'changed' includes a file that the vault holds in another coding, or has lost. */
  | { state: 'new' | 'changed'; source: Source }
  | { state: 'unchanged'; source: FolderSource; held?: undefined }
  | {
      /** 'attributes': only those differ. 'behind': it is stored, and the vault has newer work. */
      state: 'unchanged' | 'attributes' | 'behind';
      source: FileSource;
      held: Held;
    };

/** A version that has a source's content. */
export interface Held {
  file: FileEntry;
  version: Version;
  stripes: Stripe[];
  /** Known by its stamp, and so not read. */
  isKnown: boolean;
}

export interface ComparisonParts extends AncestryParts {
  inventory: Inventory;
}

export interface ComparisonSettings {
  coding: Coding;
  threshold: number;
  alwaysCurrent: boolean;
  stamps: Stamps;
  /** Versions in these stripes are left to the resumption, unless their stamps are known. */
  resumed: ReadonlySet<string>;
  /** Called before any source is found to be held. True if it has reread the catalog. */
  beforeRelying?(): Promise<boolean>;
  signal: AbortSignal;
}

/** Finds the sources that the vault holds already. It changes nothing. */
export class Comparer {
  /** How many sound packs the providers list, for each stripe that it has asked about. */
  readonly soundPacks = new Map<string, number>();
  readonly #parts: ComparisonParts;
  readonly #settings: ComparisonSettings;

  constructor(parts: ComparisonParts, settings: ComparisonSettings) {
    this.#parts = parts;
    this.#settings = settings;
  }

  /** Those that are to be sent come in their order. */
  async *compare(sources: readonly Source[]): AsyncGenerator<Comparison> {
    // Several versions of one path must all be recorded, in their order.
    const [seen, repeated] = [new Set<string>(), new Set<string>()];
    for (const { path } of sources) (seen.has(path) ? repeated : seen).add(path);
    for (const some of chunksOf(sources, SOURCES_AT_ONCE)) yield* this.#compareSome(some, repeated);
  }

  async *#compareSome(
    sources: readonly Source[],
    repeated: ReadonlySet<string>,
  ): AsyncGenerator<Comparison> {
    const { catalog } = this.#parts;
    const { signal, threshold, coding, beforeRelying } = this.#settings;
    const open = new Map<Source, Comparison>();
    const candidates = new Map<FileSource, Held>();
    for (const source of sources) {
      signal.throwIfAborted();
      const { path, type } = source;
      const cause = whyInvalid(path) ?? (await findClash(catalog, path, type));
      const entry = cause ? undefined : await findAgain(catalog, source);
      if (cause) open.set(source, { state: 'refused', source, cause });
      else if (source.type === 'folder' && entry)
        open.set(source, await this.#compareFolder(source, entry as FolderEntry));
      else open.set(source, { state: entry ? 'changed' : 'new', source });
      if (source.type === 'folder' || entry?.type !== 'file' || repeated.has(path)) continue;
      const held = await this.#candidateFor(source, entry);
      if (held) candidates.set(source, held);
    }
    const equal: FileSource[] = [];
    const unsure = new Map<Version, FileSource>();
    for (const [source, { version, isKnown }] of candidates) {
      if (isKnown || source.size === 0) equal.push(source);
      else unsure.set(version, source);
    }
    for await (const source of withSameContent(catalog, unsure, signal)) equal.push(source);
    const isAnyHeld = equal.length > 0 || [...open.values()].some((it) => it.state === 'unchanged');
    const hasReread = isAnyHeld && (await beforeRelying?.());
    const heldOf = (source: FileSource): Held => candidates.get(source) as Held;
    await this.#listPacks(equal.flatMap((it) => heldOf(it).stripes));
    const isSound = ({ id }: Stripe): boolean => (this.soundPacks.get(id) ?? 0) >= threshold;
    // These go on as changed files, and the recorder then names the cause.
    const changed = await findChanged(equal, signal);
    for (const source of equal.filter((it) => !changed.has(it))) {
      const held = heldOf(source);
      if (hasReread && !(await stripesIn(catalog, held.version, coding))) continue;
      const state = held.stripes.every(isSound) && (await this.#stateOf(source, held));
      if (!state) continue;
      open.delete(source);
      yield { state, source, held };
    }
    yield* open.values();
  }

  /** It states only the attributes that have changed here, so that another device's changes stay. */
  async #compareFolder(source: FolderSource, entry: FolderEntry): Promise<Comparison> {
    const last = await this.#settings.stamps.ofFolder(source.path);
    const changes = Object.entries(storableMetaOf(source)).filter(
      ([name, value]) => value !== last?.[name as keyof PartialMeta],
    );
    const changed: FolderSource = {
      ...Object.fromEntries(changes),
      type: 'folder',
      path: source.path,
    };
    return hasAll(entry, changed) && !entry.records.every((id) => this.#isDoubted(entry, id))
      ? { state: 'unchanged', source }
      : { state: 'changed', source: changed };
  }

  /** The version that may have the source's content, if it is stored as was asked for. */
  async #candidateFor(source: FileSource, file: FileEntry): Promise<Held | undefined> {
    const { stamps, resumed, alwaysCurrent, coding } = this.#settings;
    const versions = versionsOf(file).slice(0, alwaysCurrent ? 1 : undefined);
    const known = await stamps.find(source, versions);
    const version = known ?? likeliestOf(versions, source);
    if (!version || this.#isDoubted(file, version.id)) return undefined;
    if (!known && version.extents.some(({ stripe }) => resumed.has(stripe))) return undefined;
    const stripes = await stripesIn(this.#parts.catalog, version, coding);
    return stripes && { file, version, stripes, isKnown: known !== undefined };
  }

  /** After a rollback, it may be left only in this device's cache. */
  #isDoubted({ path, type }: FileEntry | FolderEntry, id: string): boolean {
    return this.#parts.catalog.view.isDoubted(KEYS.entry(path, type, id));
  }

  async #listPacks(stripes: readonly Stripe[]): Promise<void> {
    const unlisted = new Map(
      stripes.flatMap((it) => (this.soundPacks.has(it.id) ? [] : [[it.id, it]])),
    );
    if (unlisted.size === 0) return;
    const { inventory } = this.#parts;
    const { findings, counted } = await inventory.listOnly(
      [...unlisted.values()],
      this.#settings.signal,
    );
    for (const [id, stripe] of unlisted)
      this.soundPacks.set(id, await soundPacksOf(stripe, findings, (it) => counted.has(it)));
  }

  /** Undefined for a source that goes back to an earlier version, and so is a change. */
  async #stateOf(
    source: FileSource,
    { file, version, isKnown }: Held,
  ): Promise<'unchanged' | 'attributes' | 'behind' | undefined> {
    // A source that has a mode knows all its attributes, also those that it no longer has.
    const isAlike = source.mode === undefined ? hasAll : isSameMeta;
    if (version.id === file.id)
      return isKnown || isAlike(version, source) ? 'unchanged' : 'attributes';
    const ancestry = new Ancestry(this.#parts);
    return (await ancestry.isNewerThan(file, source, this.#settings.signal)) ? 'behind' : undefined;
  }
}

/** A list of extents would deduplicate against nothing. */
export function listCodingFor(coding: Coding): Coding {
  return schemeById(coding.scheme).deduplication ? { ...coding, scheme: DEFAULT_SCHEME } : coding;
}

/** A version with no data, such as a symbolic link, is its attributes. */
function likeliestOf(versions: readonly Version[], source: FileSource): Version | undefined {
  if (source.size === 0) return versions.find((it) => it.size === 0 && isSameMeta(it, source));
  const { modified } = storableMetaOf(source);
  const sized = versions.filter(({ size }) => size === source.size);
  return sized.find((it) => it.modified === modified) ?? sized.find((it) => it === versions[0]);
}

/** A source that knows fewer attributes, as in a browser, takes none away. */
function hasAll(stored: PartialMeta, source: PartialMeta): boolean {
  const own = storableMetaOf(stored);
  return isSameJson({ ...own, ...storableMetaOf(source) }, own);
}

/** Undefined unless all have this coding, and no collector is taking any. */
async function stripesIn(
  catalog: Catalog,
  version: Version,
  coding: Coding,
): Promise<Stripe[] | undefined> {
  const stripes = new Map<string, Stripe>();
  try {
    for await (const stripe of catalog.stripesOf(version)) stripes.set(stripe.id, stripe);
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
  const schemes = new Set<string>();
  for (const { id, scheme, k, r, z } of stripes.values()) {
    if (k !== coding.k || r !== coding.r || z !== coding.z) return undefined;
    if (isMarked(await catalog.read((view) => view.stripeRow(id)))) return undefined;
    schemes.add(scheme);
  }
  if (stripes.size > 0 && !schemes.delete(coding.scheme)) return undefined;
  if (version.indirect) schemes.delete(listCodingFor(coding).scheme);
  return schemes.size === 0 ? [...stripes.values()] : undefined;
}
