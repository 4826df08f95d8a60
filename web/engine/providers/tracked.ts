import { ProviderError, type ProviderProblem } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import {
  isPackName,
  MAX_OBJECT_BYTES,
  type ObjectKind,
  type ObjectName,
  splitName,
} from '../format/index.ts';
import { Budget, type Bytes, KIB } from '../util/index.ts';
import type { GetOptions, ListPage, Provider, RecordListing, RequestOptions } from './provider.ts';
import { type RepeatableRequest, Requester, type RequesterOptions } from './requester.ts';
import { SpeedMeter } from './speed-meter.ts';

/** One pack travels while the other awaits its reply. More would only delay the first. */
export const PACK_PUTS_AT_ONCE = 2;
/** Smaller reads measure the round trip, not the speed. */
const LEAST_METERED_BYTES = 256 * KIB;
const LAG_REMEMBERED_MS = 30_000;
const MAX_LISTED_NAMES = 1_000_000;

export interface ListOptions extends RequestOptions {
  after?: ObjectName;
  before?: string;
  /** Other names are left out. */
  isWanted?: ((name: ObjectName) => boolean) | undefined;
}

export interface TrackingOptions extends RequesterOptions {
  /** Asks whoever owns the provider's id. */
  currentId?: () => string | undefined;
  isOnDevice?: boolean;
}

/** A provider with retries, stall detection, and a memory of how it has been doing. */
export class TrackedProvider {
  readonly label: string;
  /** It runs on this device, so its clock is no second opinion. */
  readonly isOnDevice: boolean;
  readonly #currentId: TrackingOptions['currentId'];
  readonly #provider: Provider;
  readonly #requester: Requester;
  readonly #packPuts = new Budget(PACK_PUTS_AT_ONCE);
  readonly #reads = new SpeedMeter();
  #laggedAt = Number.NEGATIVE_INFINITY;

  constructor(provider: Provider, label: string, options: TrackingOptions) {
    this.#provider = provider;
    this.label = label;
    this.isOnDevice = options.isOnDevice ?? false;
    this.#requester = new Requester(provider, options);
    this.#currentId = options.currentId;
  }

  /** The vault's id for it. Undefined until its root has been read and checked. */
  get id(): string | undefined {
    return this.#currentId?.();
  }

  /** Why its latest request failed; undefined once one has succeeded. */
  get fault(): ProviderError | undefined {
    return this.#requester.fault;
  }

  /** How many of its requests have failed. */
  get failures(): number {
    return this.#requester.failures;
  }

  /** Failing so steadily that optional work should skip it. */
  get isDown(): boolean {
    return this.#requester.isDown;
  }

  /** Requests of some kind time out again and again, even if it answers `probe`. */
  get keepsStalling(): boolean {
    return this.#requester.keepsStalling;
  }

  get isLagging(): boolean {
    return performance.now() - this.#laggedAt < LAG_REMEMBERED_MS;
  }

  get readSpeed(): number | undefined {
    return this.#reads.bytesPerSecond;
  }

  get clockOffsetMs(): number | undefined {
    return this.#provider.clockOffsetMs;
  }

  recordLag(): void {
    this.#laggedAt = performance.now();
  }

  problem(cause = this.fault?.message ?? 'slow to answer'): ProviderProblem {
    return { provider: this.label, cause };
  }

  async put(name: ObjectName, bytes: Bytes, options: RequestOptions = {}): Promise<void> {
    const request = {
      kind: kindOf('put', name),
      send: (watched: RequestOptions) => this.#provider.put(name, bytes, watched),
      bodyBytes: bytes.length,
    };
    if (!isPackName(name)) return this.#requester.retry(request, options);
    return this.#packPuts.run(1, options.signal, () => {
      // Each pack queued behind a stalled one would otherwise wait out a stall of its own.
      if (this.isDown && this.fault?.fault !== 'corrupt') throw this.fault;
      return this.#requester.retry(request, options);
    });
  }

  /** One try only: a reader has other providers to turn to. */
  async getRange(name: ObjectName, range: ByteRange, options: GetOptions): Promise<Bytes> {
    const meter = range.length >= LEAST_METERED_BYTES ? this.#reads : undefined;
    let metered = 0;
    const onProgress = (bytes: number): void => {
      meter?.add(bytes - metered);
      metered = bytes;
      options.onProgress?.(bytes);
    };
    meter?.start();
    try {
      const request = this.#reading(name, range, options);
      return await this.#requester.attempt(request, { ...options, onProgress });
    } finally {
      meter?.stop();
    }
  }

  getWhole(name: ObjectName, options: RequestOptions = {}): Promise<Bytes> {
    const range = { offset: 0, length: MAX_OBJECT_BYTES[splitName(name).kind] };
    return this.getWithRetries(name, range, options);
  }

  /** With retries, for a caller that wants this provider's copy and no other. */
  getWithRetries(name: ObjectName, range: ByteRange, options: GetOptions): Promise<Bytes> {
    return this.#requester.retry(this.#reading(name, range, options), options);
  }

  /** Whether it finds its own copy sound; undefined from a provider that cannot tell. */
  async check(name: ObjectName, options: RequestOptions): Promise<boolean | undefined> {
    const check = this.#provider.check?.bind(this.#provider);
    return check && this.#retry(kindOf('check', name), options, (watched) => check(name, watched));
  }

  /** The complete listing, or that of the names between two bounds; never a part of that. */
  async listAll(kind: ObjectKind, options: ListOptions = {}): Promise<ObjectName[]> {
    const { before, isWanted = () => true } = options;
    const names: ObjectName[] = [];
    let { after } = options;
    let total = 0;
    for (;;) {
      const page = await this.#retry(`list ${kind}`, options, async (watched) => {
        const listed = await this.#provider.list(kind, after, watched);
        const advances = (listed.names.at(-1) ?? '') > (after ?? '');
        if (listed.more && (!advances || total > MAX_LISTED_NAMES)) {
          throw new ProviderError('permanent', 'its listing never ends');
        }
        return listed;
      });
      names.push(...page.names.filter(isWanted));
      total += page.names.length;
      after = page.names.at(-1) ?? after;
      if (before && (after ?? '') >= before) return names.filter((name) => name < before);
      if (!page.more) return names;
    }
  }

  /** Lists the roots, and the records too if that takes no further request. */
  async overview(
    steady: boolean,
  ): Promise<{ roots: ObjectName[]; records?: RecordListing | undefined }> {
    const ask = this.#provider.overview?.bind(this.#provider);
    const reply =
      ask && (await this.#retry('list overview', {}, (watched) => ask(steady, watched)));
    if (!reply || reply.roots.more) return { roots: await this.listAll('roots') };
    return { roots: reply.roots.names, records: reply.records };
  }

  /** One page of a listing, for a caller that skips ahead between pages. */
  listPage(kind: ObjectKind, after: ObjectName, options: RequestOptions): Promise<ListPage> {
    return this.#retry(`list ${kind}`, options, (watched) =>
      this.#provider.list(kind, after, watched),
    );
  }

  delete(name: ObjectName, options: RequestOptions = {}): Promise<void> {
    return this.#retry(kindOf('delete', name), options, (watched) =>
      this.#provider.delete(name, watched),
    );
  }

  /** Undefined for a provider that cannot serve links. */
  async publicAddress(options: RequestOptions): Promise<string | undefined> {
    const ask = this.#provider.publicAddress?.bind(this.#provider);
    return ask && this.#retry('address', options, ask);
  }

  /** Whether it answers a small request now. */
  probe(): Promise<boolean> {
    return this.#requester.attempt(this.#requester.ping, {}).then(
      () => true,
      () => false,
    );
  }

  #reading(name: ObjectName, range: ByteRange, { into }: GetOptions): RepeatableRequest<Bytes> {
    return {
      kind: kindOf('get', name),
      send: (watched) => this.#provider.get(name, range, { into, ...watched }),
    };
  }

  #retry<Result>(
    kind: string,
    options: RequestOptions,
    send: RepeatableRequest<Result>['send'],
  ): Promise<Result> {
    return this.#requester.retry({ kind, send }, options);
  }
}

function kindOf(verb: string, name: ObjectName): string {
  return `${verb} ${splitName(name).kind}`;
}
