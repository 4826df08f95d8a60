import {
  ProviderError,
  type ProviderProblem,
  StrewError,
  TooFewProvidersError,
} from '../errors.ts';
import { hashOf } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import type { Tuning } from '../tuning.ts';
import { type Bytes, concatBytes, fromHex, randomBytes, toHex } from '../util/index.ts';
import type { PageLink, Segment } from './changes.ts';
import { PageWriter } from './page-writer.ts';
import { associatedData, isSnapshotName, SEGMENT_HEADER } from './record.ts';
import type { Keyed } from './rows.ts';
import { SEGMENT_ID_BYTES } from './schemas.ts';
import type { CatalogData } from './snapshot.ts';

/** Ends a segment. It is drawn again until the segment's name is not a snapshot's. */
const SALT_BYTES = 1;

export interface WrittenSegment {
  segment: Segment;
  bytes: Bytes;
  /** Before they were sealed, by offset. */
  pages: Map<number, Bytes>;
}

/** Cuts facts that come in order into segments. It holds one segment at a time. */
export class RunWriter {
  readonly segments: Segment[] = [];
  readonly #keys: VaultKeys;
  readonly #tuning: Tuning;
  readonly #store: (written: WrittenSegment) => Promise<void>;
  #open: SegmentWriter | undefined;

  constructor(keys: VaultKeys, tuning: Tuning, store: (written: WrittenSegment) => Promise<void>) {
    this.#keys = keys;
    this.#tuning = tuning;
    this.#store = store;
  }

  /** All the facts of one key. */
  async add(facts: readonly Keyed[]): Promise<void> {
    this.#open ??= new SegmentWriter(this.#keys, this.#tuning.pageCharacters);
    await this.#open.tree.add(facts);
    if (this.#open.length >= this.#tuning.segmentBytes) await this.flush();
  }

  async flush(): Promise<void> {
    const written = await this.#open?.finish();
    this.#open = undefined;
    if (!written) return;
    this.segments.push(written.segment);
    await this.#store(written);
  }
}

class SegmentWriter {
  readonly tree: PageWriter;
  length = SEGMENT_HEADER.length;
  readonly #id = toHex(randomBytes(SEGMENT_ID_BYTES));
  readonly #parts: Bytes[] = [SEGMENT_HEADER];
  readonly #pages = new Map<number, Bytes>();

  constructor(keys: VaultKeys, pageCharacters: number) {
    this.tree = new PageWriter(pageCharacters, async (packed) => {
      const offset = this.length;
      const sealed = await seal(keys.record, pageDataOf(keys, this.#id, offset), packed);
      this.#parts.push(sealed);
      this.#pages.set(offset, packed);
      this.length += sealed.length;
      return [offset, sealed.length];
    });
  }

  async finish(): Promise<WrittenSegment> {
    const top = await this.tree.finish();
    for (;;) {
      const bytes = concatBytes(...this.#parts, randomBytes(SALT_BYTES));
      const segment = { hash: await hashOf(bytes), id: this.#id, bytes: bytes.length, top };
      if (!isSnapshotName(segment.hash)) return { segment, bytes, pages: this.#pages };
    }
  }
}

/** From the first provider that has it sound. Those with a damaged copy are named. */
export async function fetchPage(
  { store: { keys }, copies, context, signal }: CatalogData,
  { hash, id }: Segment,
  [, offset, length]: PageLink,
): Promise<Bytes> {
  const problems: ProviderProblem[] = [];
  const open = (sealed: Bytes): Promise<Bytes | undefined> =>
    unseal(keys.record, pageDataOf(keys, id, offset), sealed);
  for (const provider of copies.sourcesOf(hash)) {
    try {
      const range = { offset, length };
      const packed = await open(
        await provider.getWithRetries(`records/${hash}`, range, { signal }),
      );
      if (packed) return packed;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.fault !== 'corrupt') {
        problems.push(provider.problem(error.message));
        continue;
      }
    }
    // Its name tells a damaged copy from a link that leads nowhere.
    const whole = await copies.fetch(provider, hash, signal);
    if (typeof whole !== 'string') {
      const packed = await open(whole.subarray(offset, offset + length));
      if (packed) return packed;
      throw new StrewError('damaged', 'A page of the catalog is not where its snapshot says.');
    }
    const { label } = provider;
    problems.push(provider.problem(`its copy is ${whole}`));
    const message = `A page of the catalog, in ${hash.slice(0, 12)}, is damaged at ${label}.`;
    if (whole === 'damaged') context.report({ kind: 'record', provider: label, message });
  }
  throw new TooFewProvidersError('Reading a page of the catalog', 1, 0, problems);
}

function pageDataOf(keys: VaultKeys, id: string, offset: number): Bytes {
  const place = fromHex(id + offset.toString(16).padStart(16, '0'));
  return concatBytes(associatedData(keys, SEGMENT_HEADER), place);
}
