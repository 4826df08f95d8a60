import { Batch } from '../catalog/batch.ts';
import type { Catalog, WriteOptions } from '../catalog/catalog.ts';
import type { Changes, PendingPart, UploadLabel } from '../catalog/changes.ts';
import { encodeExtentList, foldExtents } from '../catalog/extent-list.ts';
import { rowId } from '../catalog/rows.ts';
import { UPLOAD_ID_BYTES } from '../catalog/schemas.ts';
import type { VersionOrder } from '../files/version-order.ts';
import { metaOf, storableMetaOf } from '../format/file-meta.ts';
import { wholeOf } from '../transfer/download-pipeline.ts';
import type { FileSource, FolderSource } from '../transfer/source.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { type FilePart, fileBytesOf } from '../transfer/stripe-plan.ts';
import type { SentStripe } from '../transfer/upload-pipeline.ts';
import { type Bytes, randomBytes, toHex } from '../util/bytes.ts';
import { chunksOf } from '../util/lists.ts';
import { Draft, type PlacedPart } from './draft.ts';
import { releasesOf } from './pending.ts';
import { Placements } from './placements.ts';
import { listOfSameExtents } from './resume.ts';

/** A long list is stored this much at a time: 7 MiB. */
const RUNS_AT_ONCE = 2 ** 18;

/** A note costs a request to every provider, so stripes that follow quickly share one. */
const MOST_UNNOTED_MS = 2000;
/** Of the bytes already noted. A resume then repeats little of even a short upload. */
const MOST_UNNOTED_SHARE = 1 / 4;

export interface RecorderParts {
  catalog: Catalog;
  options: WriteOptions;
  label: UploadLabel;
  order: VersionOrder;
  /** Stores the list of a file's extents. */
  storeList(bytes: Bytes): Promise<Stripe[]>;
}

/**
 * Turns an upload's finished stripes into records.
 *
 * A stripe is noted as pending first, and a file is committed only after a reread has found none
 * of its stripes condemned, so that no device shows a file whose packs a collector took on their
 * way. A note can be discarded at any time, though. So a file counts as stored only after another
 * reread, which follows its own record.
 */
export class UploadRecorder {
  id = toHex(randomBytes(UPLOAD_ID_BYTES));
  storedFiles = 0;
  storedBytes = 0;
  /** Bytes in finished stripes that are not known to be condemned. */
  placedBytes = 0;
  /** The files that are not stored yet, in their order. */
  readonly drafts = new Map<FileSource, Draft>();
  readonly placements = new Placements();
  readonly #parts: RecorderParts;
  readonly #batch = new Batch();
  #replaced: readonly string[] = [];
  readonly #batched: Draft[] = [];
  /** Recorded, and waiting for a reread. */
  readonly #unconfirmed: Draft[] = [];
  /** Stripes that the vault had before, which drafts rely on and no note keeps yet. */
  readonly #borrowed = new Set<string>();
  /** Whole, and waiting for the next note and its reread. */
  readonly #finished = new Set<Draft>();
  /** Stored, and waiting for the next note. */
  #unnoted = { stripes: [] as string[], parts: [] as PendingPart[] };
  #lastNote = { at: 0, placedBytes: 0 };

  constructor(parts: RecorderParts) {
    this.#parts = parts;
  }

  /** Goes on under the id of the first of these uploads. All of them end with this one. */
  continueFrom(uploads: readonly string[]): void {
    this.id = uploads[0] ?? this.id;
    this.#replaced = uploads;
  }

  addFile(file: FileSource): void {
    this.drafts.set(file, new Draft(file));
  }

  async addFolder(folder: FolderSource): Promise<void> {
    this.#batch.add('folders', { path: folder.path, ...metaOf(folder) });
    if (this.#batch.isFull) await this.#commitBatch();
  }

  /**
   * For a file that cannot be read any more. A version that it has recorded stays: another upload
   * may have adopted it, and the collector removes it if its data is gone.
   */
  drop(file: FileSource): void {
    const draft = this.drafts.get(file);
    if (!draft) return;
    this.drafts.delete(file);
    this.#finished.delete(draft);
    this.placedBytes -= draft.placedBytes;
  }

  /** For a part whose bytes a stripe of the catalog holds already. */
  addHeld(stripe: Stripe, { file, ...part }: FilePart): void {
    if (!this.#place(file, { stripe: stripe.id, ...part })) return;
    if (!this.#borrowed.has(stripe.id)) this.placements.countHeld(stripe);
    this.#borrowed.add(stripe.id);
  }

  async addStripe({ sender, parts }: SentStripe): Promise<void> {
    const { id: stripe, chunks } = sender.stripe;
    this.#unnoted.stripes.push(stripe);
    for (const { file, ...part } of parts) {
      if (!this.#place(file, { stripe, ...part })) continue;
      // A file that lies within one stripe gets its own record next, and chunks are found by content.
      if (part.length < file.size && !chunks)
        this.#unnoted.parts.push({ path: file.path, size: file.size, stripe, ...part });
    }
    this.placements.follow(sender);
    // The chunk index may point only at stripes that the catalog has.
    if (chunks || this.#isNoteDue) await this.noteStripes();
  }

  /** Leaves no stored stripe unknown to a resume, and records the files that they finish. */
  async noteStripes(): Promise<void> {
    const { catalog, options } = this.#parts;
    if (this.#unnoted.stripes.length === 0) return;
    const finished = drain(this.#finished);
    if (finished.length === 0 && this.#unconfirmed.length === 0) {
      await catalog.commit(this.#note(), options);
      return;
    }
    await this.#commitThenConfirm(this.#note());
    await this.#record(finished);
    // The last files share their record with the upload's end.
    const isLast = this.#batched.length === this.drafts.size;
    if (!isLast && !this.#batch.isEmpty) await this.#commitBatch();
  }

  /** Records the files that needed no stripe from this upload: empty, resumed and duplicate ones. */
  async recordWhole(): Promise<void> {
    if (drain(this.#finished).length > 0) await this.#commitThenConfirm(this.#note());
    const waiting = new Set([...this.#batched, ...this.#unconfirmed]);
    await this.#record([...this.drafts.values()].filter((it) => it.isWhole && !waiting.has(it)));
  }

  /** Once nothing is left to send. Drafts that remain afterwards have parts to send again. */
  async conclude(): Promise<void> {
    await this.recordWhole();
    if (this.#batched.length + this.#unconfirmed.length === this.drafts.size) {
      for (const release of await releasesOf(
        this.#parts.catalog,
        new Set([this.id, ...this.#replaced]),
      )) {
        if (this.#batch.isFull) await this.#commitBatch();
        this.#batch.add('releases', release);
      }
    }
    if (this.#batch.isEmpty && this.#batched.length + this.#unconfirmed.length === 0) return;
    await this.#commitThenConfirm(await this.#takeBatch(), this.#batched.splice(0));
  }

  /** Once no pack is on its way. Without this record late packs are still found, as "tried". */
  async recordLatePacks(): Promise<void> {
    const { catalog, options } = this.#parts;
    const stripes = this.placements.takeNews();
    if (stripes.length > 0) await catalog.commit({ stripes }, { signal: options.signal });
  }

  /** False for a file that has been dropped. */
  #place(file: FileSource, part: PlacedPart): boolean {
    const draft = this.drafts.get(file);
    if (!draft) return false;
    draft.place(part);
    this.placedBytes += fileBytesOf(part);
    if (draft.isWhole) this.#finished.add(draft);
    return true;
  }

  get #isNoteDue(): boolean {
    const { at, placedBytes } = this.#lastNote;
    const isFarAhead = this.placedBytes > placedBytes * (1 + MOST_UNNOTED_SHARE);
    return isFarAhead || performance.now() - at > MOST_UNNOTED_MS;
  }

  /** `listed` are the stripes of a long list, of which `stored` are new. */
  #note(listed: string[] = [], stored: Stripe[] = []): Partial<Changes> {
    const { stripes: own, parts } = this.#unnoted;
    this.#unnoted = { stripes: [], parts: [] };
    this.#lastNote = { at: performance.now(), placedBytes: this.placedBytes };
    const held = [...own, ...listed, ...drain(this.#borrowed)];
    const progress = { upload: this.id, doneBytes: this.placedBytes, stripes: held, parts };
    const stripes = [...stored, ...this.placements.takeNews()];
    return { stripes, pending: { ...this.#parts.label, ...progress } };
  }

  async #record(drafts: readonly Draft[]): Promise<void> {
    for (const draft of await this.#sound(drafts)) {
      await this.#parts.catalog.breathe();
      if (!draft.isRecorded) {
        if (!(await this.#storeLongList(draft))) continue;
        const { path, size } = draft.file;
        const where = draft.list
          ? { extents: draft.list, indirect: true as const }
          : { extents: [...draft.extents()] };
        this.#batch.add('files', { path, size, ...storableMetaOf(draft.file), ...where });
      }
      this.#batched.push(draft);
      if (this.#batch.isFull) await this.#commitBatch();
    }
  }

  /** False if some of the file has been condemned meanwhile. */
  async #storeLongList(draft: Draft): Promise<boolean> {
    const { catalog } = this.#parts;
    const [, beyondInline] = chunksOf(draft.extents(), catalog.tuning.inlineExtents);
    if (!beyondInline) return true;
    const stored = await catalog.read((view) => listOfSameExtents(view, draft));
    const stripes: Stripe[] = [];
    for (const runs of stored ? [] : chunksOf(foldExtents(draft.extents()), RUNS_AT_ONCE)) {
      stripes.push(...(await this.#parts.storeList(encodeExtentList(runs))));
    }
    for (const stripe of stripes) this.placements.count(stripe);
    draft.list = stored ?? wholeOf(stripes);
    const held = draft.list.map(({ stripe }) => stripe);
    await this.#commitThenConfirm(this.#note(held, stripes));
    return (await this.#sound([draft])).length > 0;
  }

  /** Only once their successors stand: one of these may be the last sound version of its file. */
  async #removeReplaced(drafts: readonly Draft[]): Promise<void> {
    const { catalog, options } = this.#parts;
    const removals = drafts
      .filter(({ replaces }) => replaces.length > 0)
      .map(({ file, replaces }) => ({ path: file.path, type: 'file' as const, records: replaces }));
    await catalog.commitAll('removals', removals, options);
  }

  #takeBatch(): Promise<Changes> {
    const changes = { ...this.#batch.take(), stripes: this.placements.takeNews() };
    const added = this.#batched.filter(({ isRecorded }) => !isRecorded).map(({ file }) => file);
    return this.#parts.order.arrange(changes, added);
  }

  async #commitBatch(): Promise<void> {
    const { catalog, options } = this.#parts;
    const changes = await this.#takeBatch();
    this.#markRecorded(this.#batched.splice(0), await catalog.commit(changes, options));
  }

  #markRecorded(drafts: readonly Draft[], hash: string): void {
    const counts = new Map<string, number>();
    for (const draft of drafts) {
      if (!draft.isRecorded) {
        const nth = counts.get(draft.file.path) ?? 0;
        counts.set(draft.file.path, nth + 1);
        draft.record = rowId({ hash, nth });
      }
      draft.isRecorded = true;
      this.#unconfirmed.push(draft);
    }
  }

  async #commitThenConfirm(changes: Partial<Changes>, drafts: Draft[] = []): Promise<void> {
    const { catalog, options } = this.#parts;
    this.#markRecorded(drafts, await catalog.commitThenReread(changes, options));
    const stored = await this.#sound(this.#unconfirmed.splice(0));
    await this.#removeReplaced(stored);
    await this.#parts.order.confirm(stored.map(({ file }) => file));
    for (const { file } of stored) {
      this.drafts.delete(file);
      this.storedFiles += 1;
      this.storedBytes += file.size;
    }
  }

  /** Those that rely on no condemned stripe. The others lose the parts that do. */
  async #sound(drafts: readonly Draft[]): Promise<Draft[]> {
    const { catalog } = this.#parts;
    const condemned = new Set<string>();
    for (const id of new Set(drafts.flatMap(({ stripes }) => stripes))) {
      const { stripe, fate } = await catalog.read((view) => view.stripeRow(id));
      // A stripe has no placement once the providers have gone back to before its note.
      if (fate || !stripe) condemned.add(id);
    }
    // By path, so that the versions of one path are recorded again in their order.
    const hit = drafts.filter(({ stripes }) => stripes.some((id) => condemned.has(id)));
    const paths = new Set(hit.map(({ file }) => file.path));
    for (const draft of drafts.filter(({ file }) => paths.has(file.path))) {
      this.placedBytes -= draft.placedBytes;
      draft.unplace(condemned);
      this.placedBytes += draft.placedBytes;
    }
    return drafts.filter(({ file }) => !paths.has(file.path));
  }
}

function drain<Item>(items: Set<Item>): Item[] {
  const taken = [...items];
  items.clear();
  return taken;
}
