import { ProviderError, TooFewProvidersError } from '../errors.ts';
import { hashOf, splitName } from '../format/index.ts';
import type { ProviderSet, TrackedProvider } from '../providers/index.ts';
import type { Bytes } from '../util/index.ts';
import { gather, getOrAdd } from '../util/index.ts';
import { segmentsOf } from './changes.ts';
import type { Holding } from './evidence.ts';
import type { KnownRecord } from './known-record.ts';
import type { Quorum } from './quorums.ts';

const MOST_RELISTINGS = 8;

/** Why a provider gave no sound copy of a record. */
export type Miss = 'absent' | 'damaged' | 'unreachable';

/** Knows which provider holds which of the catalog's records and segments, and moves their bytes. */
export class RecordCopies {
  readonly providerSet: ProviderSet;
  /** The objects that this device has seen to be segments. What a snapshot says of one is a claim. */
  readonly segments = new Set<string>();
  readonly #damaged = new Map<TrackedProvider, Set<string>>();
  readonly #held = new Map<TrackedProvider, Set<string>>();
  readonly #listed = new WeakSet<TrackedProvider>();
  readonly #copying = new Set<Promise<unknown>>();
  readonly #closing: AbortSignal;

  constructor(providerSet: ProviderSet, closing: AbortSignal) {
    this.#closing = closing;
    this.providerSet = providerSet;
  }

  /** The records that a provider's last listing showed, and those that have been put there since. */
  heldBy(provider: TrackedProvider): Set<string> {
    return getOrAdd(this.#held, provider, () => new Set());
  }

  holdersOf(hash: string): TrackedProvider[] {
    return this.providerSet.providers.filter(
      (it) => it.id !== undefined && this.heldBy(it).has(hash),
    );
  }

  /** Whether the provider's copy has failed its check, and has not been replaced since. */
  isDamagedAt(provider: TrackedProvider, hash: string): boolean {
    return this.#damaged.get(provider)?.has(hash) ?? false;
  }

  /** The providers to ask for an object, the likeliest first. */
  sourcesOf(hash: string): TrackedProvider[] {
    const rank = (it: TrackedProvider): number =>
      4 * Number(this.isDamagedAt(it, hash)) +
      2 * Number(!this.heldBy(it).has(hash)) +
      Number(!!it.fault || it.isLagging);
    return this.providerSet.providers
      .filter((it) => it.id !== undefined)
      .sort((a, b) => Number(a.isDown) - Number(b.isDown) || rank(a) - rank(b));
  }

  /** A provider that has never been listed counts neither as holding nor as lacking it. */
  holdingOf(hash: string): Holding {
    const holders = this.holdersOf(hash);
    const lackers = this.providerSet.providers.filter(
      (it) => it.id !== undefined && this.#listed.has(it) && !holders.includes(it),
    );
    return { holders: holders.length, lackers: lackers.length };
  }

  /**
   * A listing takes time, so it can miss both a record that is deleted and the snapshot that was
   * put just before. A `steady` one is therefore repeated until no name has vanished.
   */
  async list(provider: TrackedProvider, steady: boolean, signal: AbortSignal): Promise<string[]> {
    await this.providerSet.review(provider);
    if (provider.id === undefined) throw new ProviderError('transient', 'not identified');
    let hashes = await this.#listOnce(provider, signal);
    for (let tries = 0; steady; tries++) {
      if (tries === MOST_RELISTINGS) throw new ProviderError('transient', 'its listing wavers');
      const earlier = [...hashes];
      hashes = await this.#listOnce(provider, signal);
      if (earlier.every((hash) => hashes.has(hash))) break;
    }
    return [...hashes];
  }

  async fetch(provider: TrackedProvider, hash: string, signal: AbortSignal): Promise<Bytes | Miss> {
    let miss: Miss = 'damaged';
    this.#damaged.get(provider)?.delete(hash);
    try {
      const bytes = await provider.getWhole(`records/${hash}`, { signal });
      if ((await hashOf(bytes)) === hash) return bytes;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.fault === 'absent') miss = 'absent';
      else if (error.fault !== 'corrupt') return 'unreachable';
    }
    if (miss === 'damaged') getOrAdd(this.#damaged, provider, () => new Set()).add(hash);
    this.heldBy(provider).delete(hash);
    return miss;
  }

  /** A snapshot's segments go first, so that each provider can serve the whole catalog alone. */
  async put(provider: TrackedProvider, { hash, record, sealed }: KnownRecord): Promise<void> {
    await this.bringSegments(provider, segmentsOf(record));
    await this.putBytes(provider, hash, sealed);
  }

  async putBytes(provider: TrackedProvider, hash: string, bytes: Bytes): Promise<void> {
    await provider.put(`records/${hash}`, bytes);
    this.heldBy(provider).add(hash);
    this.#damaged.get(provider)?.delete(hash);
  }

  /** Copies those that the provider lacks from the others. */
  async bringSegments(provider: TrackedProvider, hashes: readonly string[]): Promise<void> {
    const isLacking = (hash: string): boolean =>
      !this.heldBy(provider).has(hash) || this.isDamagedAt(provider, hash);
    if (!hashes.some(isLacking)) return;
    if (!this.#listed.has(provider)) await this.list(provider, false, this.#closing);
    for (const hash of hashes.filter(isLacking))
      await this.putBytes(provider, hash, await this.#soundCopy(hash, provider));
  }

  /**
   * Resolves once enough providers hold the record. Copies to the others may still be on their way.
   */
  async spread(known: KnownRecord, quorum: Quorum, signal: AbortSignal): Promise<void> {
    // Counted apart from `heldBy`: a copy that a snapshot replaces at once has still arrived.
    const holders = new Set(this.holdersOf(known.hash));
    if (holders.size >= quorum.wanted()) return;
    const copies = this.providerSet.ids.map(async (id) => {
      const provider = await this.providerSet.reach(id);
      if (!provider || holders.has(provider)) return;
      await this.put(provider, known);
      holders.add(provider);
    });
    const copying: Promise<unknown> = Promise.allSettled(copies).then(() =>
      this.#copying.delete(copying),
    );
    this.#copying.add(copying);
    await gather(copies, () => holders.size >= quorum.wanted(), 0, signal);
    const shortfall = this.shortfallOf(quorum, [...holders]);
    if (shortfall) throw shortfall;
  }

  /** Resolves once no copy is on its way. */
  async settled(): Promise<void> {
    await Promise.all(this.#copying);
  }

  /** Why these providers are too few for the quorum; undefined if they are enough. */
  shortfallOf(
    quorum: Quorum,
    usable: readonly TrackedProvider[],
  ): TooFewProvidersError | undefined {
    const needed = quorum.needed();
    if (usable.length >= needed) return undefined;
    const missing = this.providerSet.ids.filter(
      (id) => !usable.some((provider) => provider.id === id),
    );
    const problems = this.providerSet.problemsOf(missing);
    return new TooFewProvidersError(quorum.task, needed, usable.length, problems);
  }

  async #soundCopy(hash: string, lacker: TrackedProvider): Promise<Bytes> {
    for (const source of this.sourcesOf(hash).filter((it) => it !== lacker)) {
      const copy = await this.fetch(source, hash, this.#closing);
      if (typeof copy !== 'string') return copy;
    }
    throw new ProviderError('transient', 'no other provider has a sound copy of the catalog');
  }

  async #listOnce(provider: TrackedProvider, signal: AbortSignal): Promise<Set<string>> {
    const held = this.heldBy(provider);
    const before = [...held];
    const names = await provider.listAll('records', { signal });
    const hashes = new Set(names.map((name) => splitName(name).hash));
    for (const hash of before) if (!hashes.has(hash)) held.delete(hash);
    for (const hash of hashes) held.add(hash);
    this.#listed.add(provider);
    return hashes;
  }
}
