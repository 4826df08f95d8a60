import { ProviderError, type ProviderProblem } from '../errors.ts';
import {
  isPackName,
  MAX_OBJECT_BYTES,
  type ObjectKind,
  type ObjectName,
  splitName,
} from '../format/names.ts';
import { abortScope } from '../util/abort.ts';
import { sleep } from '../util/async.ts';
import { Budget } from '../util/budget.ts';
import { type Bytes, KIB } from '../util/bytes.ts';
import { isRateLimit, RETRY_AFTER_SECONDS } from './node-protocol.ts';
import type { ByteRange, GetOptions, ListPage, Provider, RequestOptions } from './provider.ts';
import { SpeedMeter } from './speed-meter.ts';
import { StallWatch } from './stall-watch.ts';

const DEFAULT_STALL_MS = 30_000;
const RETRY_DELAYS_MS = [50, 250];
const FAILURES_UNTIL_DOWN = RETRY_DELAYS_MS.length + 1;
/** One pack travels while the other awaits its reply. More would only delay the first. */
export const PACK_PUTS_AT_ONCE = 2;
/** Smaller reads measure the round trip, not the speed. */
const LEAST_METERED_BYTES = 256 * KIB;
const LAG_REMEMBERED_MS = 30_000;
const MAX_LISTED_NAMES = 1_000_000;

export interface TrackedOptions {
  /** Ends every request, when the vault closes. */
  signal: AbortSignal;
  stallMs?: number | undefined;
}

export interface ListOptions extends RequestOptions {
  after?: ObjectName;
  before?: string;
}

/** A provider with retries, stall detection, and a memory of how it has been doing. */
export class TrackedProvider {
  readonly label: string;
  /** From its root; undefined until that has been read and checked. */
  id: string | undefined;
  /** How many of its requests have failed. */
  failures = 0;
  readonly #provider: Provider;
  readonly #options: TrackedOptions;
  readonly #packPuts = new Budget(PACK_PUTS_AT_ONCE);
  readonly #reads = new SpeedMeter();
  #fault: ProviderError | undefined;
  #failuresInARow = 0;
  #answeredAt = Number.NEGATIVE_INFINITY;
  #laggedAt = Number.NEGATIVE_INFINITY;

  constructor(provider: Provider, label: string, options: TrackedOptions) {
    this.#provider = provider;
    this.label = label;
    this.#options = options;
  }

  /** Why its latest request failed; undefined once one has succeeded. */
  get fault(): ProviderError | undefined {
    return this.#fault;
  }

  /** Failing so steadily that optional work should skip it. */
  get isDown(): boolean {
    return this.#failuresInARow >= FAILURES_UNTIL_DOWN;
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

  noteLag(): void {
    this.#laggedAt = performance.now();
  }

  problem(cause = this.#fault?.message ?? 'slow to answer'): ProviderProblem {
    return { provider: this.label, cause };
  }

  async put(name: ObjectName, bytes: Bytes, options: RequestOptions = {}): Promise<void> {
    const send = (): Promise<void> =>
      this.#retry(options, (watched) => this.#provider.put(name, bytes, watched), bytes.length);
    if (!isPackName(name)) return send();
    return this.#packPuts.run(1, options.signal, () => {
      // Each pack queued behind a stalled one would otherwise wait out a stall of its own.
      if (this.isDown) throw this.#fault;
      return send();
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
      return await this.#attempt({ ...options, onProgress }, (watched) =>
        this.#provider.get(name, range, { ...options, ...watched }),
      );
    } finally {
      meter?.stop();
    }
  }

  getWhole(name: ObjectName, options: RequestOptions = {}): Promise<Bytes> {
    const range = { offset: 0, length: MAX_OBJECT_BYTES[splitName(name).kind] };
    return this.getPatiently(name, range, options);
  }

  /** With retries, for a caller that wants this provider's copy and no other. */
  getPatiently(name: ObjectName, range: ByteRange, options: GetOptions): Promise<Bytes> {
    return this.#retry(options, (watched) =>
      this.#provider.get(name, range, { ...options, ...watched }),
    );
  }

  /** Whether it finds its own copy sound; undefined from a provider that cannot tell. */
  async check(name: ObjectName, options: RequestOptions): Promise<boolean | undefined> {
    const check = this.#provider.check?.bind(this.#provider);
    return check && this.#retry(options, (watched) => check(name, watched));
  }

  /** The complete listing, or that of the names between two bounds; never a part of that. */
  async listAll(kind: ObjectKind, options: ListOptions = {}): Promise<ObjectName[]> {
    const { before } = options;
    const names: ObjectName[] = [];
    for (;;) {
      const after = names.at(-1) ?? options.after;
      const page = await this.#retry(options, async (watched) => {
        const listed = await this.#provider.list(kind, after, watched);
        const advances = (listed.names.at(-1) ?? '') > (after ?? '');
        if (listed.more && (!advances || names.length > MAX_LISTED_NAMES)) {
          throw new ProviderError('permanent', 'its listing never ends');
        }
        return listed;
      });
      names.push(...page.names);
      if (before && (names.at(-1) ?? '') >= before) return names.filter((name) => name < before);
      if (!page.more) return names;
    }
  }

  /** One page of a listing, for a caller that skips ahead between pages. */
  listPage(kind: ObjectKind, after: ObjectName, options: RequestOptions): Promise<ListPage> {
    return this.#retry(options, (watched) => this.#provider.list(kind, after, watched));
  }

  delete(name: ObjectName, options: RequestOptions = {}): Promise<void> {
    return this.#retry(options, (watched) => this.#provider.delete(name, watched));
  }

  /** Undefined for a provider that cannot serve links. */
  async publicAddress(options: RequestOptions): Promise<string | undefined> {
    const ask = this.#provider.publicAddress?.bind(this.#provider);
    return ask && this.#retry(options, ask);
  }

  /** Whether it answers a small request now. */
  probe(): Promise<boolean> {
    return this.#attempt({}, (watched) => this.#provider.list('roots', undefined, watched)).then(
      () => true,
      () => false,
    );
  }

  async #retry<Result>(
    options: RequestOptions,
    request: (watched: RequestOptions) => Promise<Result>,
    bodyBytes = 0,
  ): Promise<Result> {
    for (const delay of RETRY_DELAYS_MS) {
      try {
        return await this.#attempt(options, request, bodyBytes);
      } catch (error) {
        // A node answers 'corrupt' to a put that was damaged on its way.
        const mayPass =
          error instanceof ProviderError && ['transient', 'corrupt'].includes(error.fault);
        if (!mayPass || this.isDown) throw error;
      }
      await sleep(delay, options.signal);
    }
    return this.#attempt(options, request, bodyBytes);
  }

  /** A node's rate limit only slows a request down, for as long as any request gets through. */
  async #attempt<Result>(
    options: RequestOptions,
    request: (watched: RequestOptions) => Promise<Result>,
    bodyBytes = 0,
  ): Promise<Result> {
    const startedAt = performance.now();
    for (;;) {
      try {
        return await this.#send(options, request, bodyBytes);
      } catch (error) {
        if (!isRateLimit(error)) throw error;
        const refusedForMs = performance.now() - Math.max(startedAt, this.#answeredAt);
        if (refusedForMs > (this.#options.stallMs ?? DEFAULT_STALL_MS)) {
          this.#noteFailure(error, true);
          throw error;
        }
      }
      await sleep(RETRY_AFTER_SECONDS * 1000, options.signal);
    }
  }

  async #send<Result>(
    options: RequestOptions,
    request: (watched: RequestOptions) => Promise<Result>,
    bodyBytes = 0,
  ): Promise<Result> {
    const scope = abortScope(this.#options.signal, options.signal);
    let stalled = false;
    const watch = new StallWatch({
      stallMs: this.#options.stallMs ?? DEFAULT_STALL_MS,
      bodyBytes,
      probe: () => this.probe(),
      onStall() {
        stalled = true;
        scope.abort(new ProviderError('transient', 'it stopped answering'));
      },
    });
    const onProgress = (bytes: number): void => {
      watch.noteProgress();
      options.onProgress?.(bytes);
    };
    try {
      scope.signal.throwIfAborted();
      const result = await request({ signal: scope.signal, onProgress });
      this.#noteAnswer();
      return result;
    } catch (error) {
      if (error instanceof ProviderError && !isRateLimit(error)) this.#noteFailure(error, stalled);
      throw error;
    } finally {
      watch.stop();
      scope.abort();
    }
  }

  #noteAnswer(): void {
    this.#answeredAt = performance.now();
    this.#fault = undefined;
    this.#failuresInARow = 0;
  }

  #noteFailure(error: ProviderError, stalled: boolean): void {
    if (error.fault === 'absent') {
      this.#noteAnswer();
      return;
    }
    this.#fault = error;
    this.failures += 1;
    this.#failuresInARow += stalled || error.fault === 'permanent' ? FAILURES_UNTIL_DOWN : 1;
  }
}
