import { ProviderError } from '../engine/errors.ts';
import type { ByteRange, ObjectKind, ObjectName } from '../engine/format/index.ts';
import {
  type GetOptions,
  type ListPage,
  type Provider,
  Refusal,
  type RequestOptions,
  UnreachableError,
} from '../engine/providers/index.ts';
import { Budget, type Bytes } from '../engine/util/index.ts';
import { RELAYED } from '../host-protocol.ts';
import { outOfReach } from './connect.ts';

/** A browser has six connections to the host, and one provider that hangs must not take them all. */
const AT_ONCE = { put: 2, get: 2, list: 1 };

type Lane = keyof typeof AT_ONCE;
type Ask<Result> = (provider: Provider, options: GetOptions) => Promise<Result>;

/** A provider as the bridge offers it. */
export interface Borrowed {
  provider: Provider;
  checks: boolean;
}

export interface Lending {
  /** Undefined for a type that no page can open. */
  direct: Provider | undefined;
  /** Whether its address means another computer here than it does to the host. */
  isLocalToHost: boolean;
  /** Undefined if the host does not lend it. */
  borrow(signal: AbortSignal | undefined): Promise<Borrowed | undefined>;
}

/** A provider that the page reaches directly if it can, and otherwise through "strew serve". */
export class LentProvider implements Provider {
  clockOffsetMs: number | undefined;
  readonly publicAddress: Provider['publicAddress'];
  readonly overview: Provider['overview'];
  readonly #lending: Lending;
  readonly #lanes = new Map(
    Object.entries(AT_ONCE).map(([lane, slots]) => [lane, new Budget(slots)]),
  );
  readonly #waiting = new Set<{ lane: Lane; options: RequestOptions }>();
  /** What has worked directly. A failure there later is the network's, and no reason to stay away. */
  readonly #proven = new Set<Lane>();
  #prefersBridge: boolean;
  #borrowed: Borrowed | undefined;

  constructor(lending: Lending) {
    const { direct } = lending;
    this.#lending = lending;
    this.#prefersBridge = lending.isLocalToHost;
    this.publicAddress = direct?.publicAddress?.bind(direct);
    this.overview =
      direct?.overview &&
      ((steady, options = {}) =>
        this.#send('list', options, (it, sent) =>
          (it as Required<Provider>).overview(steady, sent),
        ));
  }

  /** Known by the time that it is needed: a vault lists a provider first. */
  get check(): Provider['check'] {
    if (!(this.#lending.direct?.check ?? this.#borrowed?.checks)) return undefined;
    return (name, options = {}) =>
      this.#send('get', options, (it, sent) => (it as Required<Provider>).check(name, sent));
  }

  put(name: ObjectName, bytes: Bytes, options: RequestOptions = {}): Promise<void> {
    return this.#send('put', options, (it, sent) => it.put(name, bytes, sent));
  }

  get(name: ObjectName, range: ByteRange, options: GetOptions = {}): Promise<Bytes> {
    return this.#send('get', options, (it, sent) => it.get(name, range, sent));
  }

  list(
    kind: ObjectKind,
    after: ObjectName | undefined,
    options: RequestOptions = {},
  ): Promise<ListPage> {
    return this.#send('list', options, (it, sent) => it.list(kind, after, sent));
  }

  delete(name: ObjectName, options: RequestOptions = {}): Promise<void> {
    return this.#send('put', options, (it, sent) => it.delete(name, sent));
  }

  async #send<Result>(lane: Lane, options: GetOptions, ask: Ask<Result>): Promise<Result> {
    const { direct } = this.#lending;
    let unreachable: UnreachableError | undefined;
    if (direct && !this.#prefersBridge) {
      try {
        const result = await ask(direct, options);
        this.#proven.add(lane);
        this.clockOffsetMs = direct.clockOffsetMs;
        return result;
      } catch (error) {
        // A firewall that drops the page's requests shows as a stall.
        const hasStalled = options.signal?.reason instanceof ProviderError;
        if (hasStalled && this.#proven.size === 0) this.#prefersBridge = true;
        if (!(error instanceof UnreachableError)) throw error;
        unreachable = error;
      }
    }
    try {
      this.#borrowed ??= await this.#lending.borrow(options.signal);
      if (!this.#borrowed) throw direct ? notReachable() : outOfReach();
      const { provider } = this.#borrowed;
      const result = await this.#inTurn(lane, options, (watched) => ask(provider, watched));
      if (!this.#proven.has(lane)) this.#prefersBridge = true;
      this.clockOffsetMs = provider.clockOffsetMs;
      return result;
    } catch (error) {
      if (error instanceof UnreachableError) {
        this.#prefersBridge = false;
        throw unreachable ?? new ProviderError('transient', '"strew serve" does not answer');
      }
      throw this.#translate(error);
    }
  }

  /** Requests that wait are told of the progress of those ahead, or they would count as stalled. */
  async #inTurn<Result>(
    lane: Lane,
    options: GetOptions,
    task: (options: GetOptions) => Promise<Result>,
  ): Promise<Result> {
    const waiter = { lane, options };
    const moveQueue = (): void => {
      for (const other of this.#waiting) if (other.lane === lane) other.options.onQueueMoved?.();
    };
    const onProgress = (bytes: number): void => {
      moveQueue();
      options.onProgress?.(bytes);
    };
    const slots = this.#lanes.get(lane) as Budget;
    this.#waiting.add(waiter);
    await slots.acquire(1, options.signal).finally(() => this.#waiting.delete(waiter));
    try {
      return await task({ ...options, onProgress });
    } finally {
      if (!options.signal?.aborted) moveQueue();
      slots.release(1);
    }
  }

  /** Gives the provider's own failure back. */
  #translate(error: unknown): unknown {
    if (!(error instanceof Refusal)) return error;
    const { refusal, fault, detail } = error;
    if (refusal === 'no-such-route') {
      // The host has been restarted, or its kit has changed.
      this.#borrowed = undefined;
      return new ProviderError('transient', '"strew serve" no longer lends it');
    }
    const isRelayed = Object.values<string>(RELAYED).includes(refusal);
    return isRelayed && detail ? new ProviderError(fault, detail) : error;
  }
}

function notReachable(): UnreachableError {
  return new UnreachableError('transient', 'not reachable');
}
