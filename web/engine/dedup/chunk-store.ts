import { STRIPE_ID_BYTES } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import type { Cache } from '../platform.ts';
import { decodeChunkList, encodeChunkList, type ListedChunk } from '../transfer/index.ts';
import { type Bytes, fromHex, range, toHex, utf8 } from '../util/index.ts';

/** A fingerprint may be a chunk's key, so only this much of it is written unsealed. */
const HINT_BYTES = 8;
/** One chunk is in several stripes when devices stored it at the same time. */
const MOST_HINTED_STRIPES = 4;
const PRESENT = Uint8Array.of(1);
const SNAPSHOTS = 'chunks/covered/';

const hintKey = (fingerprint: Bytes): string =>
  `chunks/hint/${toHex(fingerprint.subarray(0, HINT_BYTES))}`;
const listKey = (stripe: string): string => `chunks/listed/${stripe}`;
const markKey = (stripe: string): string => `chunks/indexed/${stripe}`;

/**
 * The chunk index in this device's cache: each stripe's fingerprints, sealed, and hints from a
 * fingerprint to its stripes. Only the lists are believed, so a hint that is wrong or that another
 * tab overwrote costs a chunk that is sent twice, and no more.
 */
export class ChunkStore {
  readonly #cache: Cache;
  readonly #key: VaultKeys['cache'];

  constructor(cache: Cache, keys: VaultKeys) {
    this.#cache = cache;
    this.#key = keys.cache;
  }

  async has(stripes: readonly string[]): Promise<boolean[]> {
    return (await this.#cache.read(stripes.map(markKey))).map(Boolean);
  }

  async listOf(stripe: string): Promise<ListedChunk[] | undefined> {
    const [sealed] = await this.#cache.read([listKey(stripe)]);
    const list = sealed && (await unseal(this.#key, utf8(listKey(stripe)), sealed));
    return list && decodeChunkList(list);
  }

  /** For each fingerprint, the stripes that may hold its chunk. */
  async hintsFor(fingerprints: readonly Bytes[]): Promise<string[][]> {
    const values = await this.#cache.read(fingerprints.map(hintKey));
    return values.map((ids = new Uint8Array(0)) =>
      range(0, Math.floor(ids.length / STRIPE_ID_BYTES)).map((i) =>
        toHex(ids.subarray(i * STRIPE_ID_BYTES, (i + 1) * STRIPE_ID_BYTES)),
      ),
    );
  }

  /** `isAlone` saves a read when the chunks were just looked for, and no stripe had them. */
  async add(stripe: string, list: readonly ListedChunk[], isAlone = false): Promise<void> {
    const fingerprints = fingerprintsIn(list);
    const hints = isAlone ? [] : await this.hintsFor(fingerprints);
    const id = fromHex(stripe);
    const entries = fingerprints.map((fingerprint, i): [string, Bytes] => {
      const others = hints[i]?.filter((it) => it !== stripe) ?? [];
      return [hintKey(fingerprint), others.length > 0 ? hintOf([stripe, ...others]) : id];
    });
    const sealed = await seal(this.#key, utf8(listKey(stripe)), encodeChunkList(list));
    await this.#cache.write([...entries, [listKey(stripe), sealed], [markKey(stripe), PRESENT]]);
  }

  async drop(stripe: string): Promise<void> {
    const fingerprints = fingerprintsIn((await this.listOf(stripe)) ?? []);
    const hints = await this.hintsFor(fingerprints);
    // A hint that also names another stripe goes when that one does.
    const others = [...new Set(hints.flat())].filter((id) => id !== stripe);
    const marks = await this.has(others);
    const staying = new Set(others.filter((_, i) => marks[i]));
    const spent = fingerprints.filter((_, i) => !hints[i]?.some((id) => staying.has(id)));
    await this.#cache.remove([...spent.map(hintKey), listKey(stripe), markKey(stripe)]);
  }

  /** Whether it has every stripe of the scope that these snapshots hold. */
  async covers(scope: string, snapshots: readonly string[]): Promise<boolean> {
    const keys = snapshots.map((hash) => `${SNAPSHOTS}${scope}/${hash}`);
    return (await this.#cache.read(keys)).every(Boolean);
  }

  async markCovered(scope: string, snapshots: readonly string[]): Promise<void> {
    await this.#cache.remove([SNAPSHOTS]);
    await this.#cache.write(snapshots.map((hash) => [`${SNAPSHOTS}${scope}/${hash}`, PRESENT]));
  }
}

function fingerprintsIn(list: readonly ListedChunk[]): Bytes[] {
  return list.map(({ fingerprint }) => fingerprint);
}

function hintOf(stripes: readonly string[]): Bytes {
  return fromHex(stripes.slice(0, MOST_HINTED_STRIPES).join(''));
}
