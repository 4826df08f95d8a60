import { messageOf } from '../errors.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount } from '../schemes/scheme.ts';
import { blockBytesOf, StripeShape } from '../schemes/stripe-shape.ts';
import { type AbortScope, abortScope, onAbort } from '../util/abort.ts';
import { mapAhead } from '../util/async.ts';
import { Budget } from '../util/budget.ts';
import type { Bytes } from '../util/bytes.ts';
import { collectSoonFor } from '../util/collector.ts';
import { range, sum } from '../util/lists.ts';
import { moveEncodeJob } from './coder.ts';
import type { TransferContext } from './context.ts';
import { placeStripe, type Zoning } from './placement.ts';
import type { RetryPolicy } from './retry-policy.ts';
import type { FileSource } from './source.ts';
import { StageClock, type StageTicket } from './stage-clock.ts';
import {
  type FilePart,
  planStripes,
  type RangesOf,
  readParts,
  type StripePlan,
  stripeBytesOf,
} from './stripe-plan.ts';
import { StripeSender } from './stripe-sender.ts';

/** The memory budget is the tighter limit for large stripes; this one is for small ones. */
export const STRIPES_AT_ONCE = 8;

export interface PipelineSettings {
  coding: Coding;
  /** How many packs make a stripe stored. */
  threshold: number;
  retryPolicy: RetryPolicy;
  /** The ids of providers that are to get no packs. Call `recheck` after adding one. */
  skipped?: ReadonlySet<string> | undefined;
  /** Makes stripes smaller than the coding allows. */
  stripeBytes?: number | undefined;
  /** Also ends the packs that are still on their way after the last stripe. */
  signal: AbortSignal;
}

export interface SentStripe {
  sender: StripeSender;
  parts: FilePart[];
  /** The bytes of files that it holds. Parts that repeat a chunk count once. */
  dataBytes: number;
}

interface RunOptions {
  /** By default, all of each file. */
  rangesOf?: RangesOf;
  /** Ends this run with its unfinished stripes. The last packs of finished ones go on. */
  stop?: AbortSignal;
  /** For a deduplicating scheme. */
  zoning?: Zoning | undefined;
}

type PlanSource = (signal: AbortSignal) => Iterator<StripePlan> | AsyncIterator<StripePlan>;

/** Reads, encodes and sends stripes, with all three overlapped. It knows nothing of the catalog. */
export class UploadPipeline {
  /** Files that could not be read, and why. */
  readonly unreadable = new Map<FileSource, string>();
  /** Bytes of packs, by provider id. */
  readonly sentBytes = new Map<string, number>();
  /** The ids of providers that a finished stripe lacks a pack at, with the cause if it is known. */
  readonly lacking = new Map<string, string | undefined>();
  readonly clock = new StageClock();
  readonly #context: TransferContext;
  readonly #settings: PipelineSettings;
  readonly #scope: AbortScope;
  readonly #belowThreshold = new Set<StripeSender>();
  readonly #finishing = new Map<StripeSender, Promise<void>>();
  #storedDataBytes = 0;
  /** Starts anywhere, or small uploads would all land on the first group. */
  #turn = Math.floor(Math.random() * 2 ** 16);

  constructor(context: TransferContext, settings: PipelineSettings) {
    this.#context = context;
    this.#scope = abortScope(settings.signal);
    this.#settings = { ...settings, signal: this.#scope.signal };
  }

  get threshold(): number {
    return this.#settings.threshold;
  }

  set threshold(threshold: number) {
    this.#settings.threshold = threshold;
    this.recheck();
  }

  /** The ids of providers that the upload is waiting for, long after the others have finished. */
  get lateProviders(): string[] {
    return [...new Set(this.#senders.flatMap(({ lateProviders }) => lateProviders))];
  }

  get #senders(): StripeSender[] {
    return [...this.#belowThreshold, ...this.#finishing.keys()];
  }

  recheck(): void {
    for (const sender of this.#senders) sender.recheck();
  }

  get dataBytesSent(): number {
    const partial = [...this.#belowThreshold].map((sender) => sender.dataBytesSent(this.threshold));
    return Math.round(this.#storedDataBytes + sum(partial));
  }

  /** Yields each stripe, in order, once it has reached the threshold. */
  run(files: Iterable<FileSource>, options: RunOptions = {}): AsyncGenerator<SentStripe> {
    const { coding, stripeBytes } = this.#settings;
    const isDropped = (file: FileSource): boolean => this.unreadable.has(file);
    const plans = planStripes(
      files,
      { stripeBytes: stripeBytesOf(coding, stripeBytes), blockBytes: blockBytesOf(coding) },
      isDropped,
      options.rangesOf,
    );
    return this.send(() => plans, options);
  }

  /** As `run`. A plan is asked for only once the one before it has its place in the memory budget. */
  async *send(source: PlanSource, options: RunOptions = {}): AsyncGenerator<SentStripe> {
    const { coding, signal } = this.#settings;
    const queue = new Budget(1);
    let plans: ReturnType<PlanSource> | undefined;
    const admitNext = async (loop: AbortSignal): Promise<StripePlan | undefined> => {
      plans ??= source(loop);
      const { done, value: plan } = await plans.next();
      if (done) return undefined;
      const { storedBytes } = shapeOf(coding, plan);
      await this.#context.memory.acquire(plan.length + storedBytes, loop);
      return plan;
    };
    const sendings = mapAhead(
      forever(),
      STRIPES_AT_ONCE,
      options.stop ?? signal,
      async (_, loop) => {
        const plan = await queue.run(1, loop, () => admitNext(loop));
        return plan && this.#store(plan, options.zoning, loop);
      },
    );
    try {
      for await (const sent of sendings) {
        if (!sent) return;
        yield sent;
      }
    } finally {
      await plans?.return?.();
    }
  }

  /** Resolves once no pack is on its way. */
  async settled(): Promise<void> {
    await Promise.all(this.#finishing.values());
    this.#scope.abort();
    this.#context.trim();
  }

  async #store(
    plan: StripePlan,
    zoning: Zoning | undefined,
    loop: AbortSignal,
  ): Promise<SentStripe> {
    // Not the loop's own signal: that one ends with the loop, and stragglers must outlive it.
    const scope = abortScope(this.#settings.signal);
    const unlink = onAbort(loop, () => scope.abort(loop.reason));
    const ticket = this.clock.ticket();
    try {
      const sender = await this.#encode(plan, zoning, ticket, scope.signal);
      await this.#send(sender, plan, ticket, scope);
      const dataBytes = plan.filled
        ? shapeOf(this.#settings.coding, plan).fileBytes
        : sum(plan.parts.map(({ length }) => length));
      return { sender, parts: plan.parts, dataBytes };
    } catch (error) {
      scope.abort();
      throw error;
    } finally {
      ticket.leave();
      unlink();
    }
  }

  /** The plan's data and packs have their place in the memory budget. */
  async #encode(
    plan: StripePlan,
    zoning: Zoning | undefined,
    ticket: StageTicket,
    signal: AbortSignal,
  ): Promise<StripeSender> {
    const { memory, buffers, coders, providerSet } = this.#context;
    const { packBytes, storedBytes } = shapeOf(this.#settings.coding, plan);
    const { zoneKey, key } = zoning ?? {};
    const coding = { ...this.#settings.coding, zoneKey, key, chunks: plan.filled?.chunks };
    const placement = zoning
      ? { members: zoning.members, spares: [] }
      : placeStripe(providerSet.ids, pieceCount(coding), this.#turn++);
    try {
      const plain = plan.filled?.plain ?? buffers.take(plan.length);
      ticket.move('files');
      if (!plan.filled) await this.read(plan, plain, signal);
      ticket.move('coding');
      const result = await coders.run(signal, (coder) => {
        const packs = range(0, pieceCount(coding)).map(() => buffers.take(packBytes));
        return coder.encode(moveEncodeJob({ coding, plain, packs }));
      });
      buffers.give(result.plain);
      // A browser sends each pack as a Blob, which holds a copy until it is collected.
      collectSoonFor(plan.length);
      return new StripeSender(this.#context, result.stripe, result.packs, {
        placement,
        skipped: this.#settings.skipped ?? new Set(),
        onSent: (id, bytes) => this.sentBytes.set(id, (this.sentBytes.get(id) ?? 0) + bytes),
      });
    } catch (error) {
      memory.release(storedBytes);
      throw error;
    } finally {
      memory.release(plan.length);
    }
  }

  /** A file that cannot be read leaves zeros, and is noted in `unreadable`. */
  read({ parts }: StripePlan, plain: Bytes, signal: AbortSignal): Promise<void> {
    return readParts(parts, plain, signal, ({ file }, error) =>
      this.unreadable.set(file, messageOf(error)),
    );
  }

  async #send(
    sender: StripeSender,
    plan: StripePlan,
    ticket: StageTicket,
    scope: AbortScope,
  ): Promise<void> {
    const { retryPolicy } = this.#settings;
    const { signal } = scope;
    this.#belowThreshold.add(sender);
    try {
      await retryPolicy.retry(signal, () => sender.reach(() => this.threshold, ticket, signal));
      this.#storedDataBytes += plan.length;
    } finally {
      this.#belowThreshold.delete(sender);
      const finishing = sender.finish(signal).then(() => {
        this.#finishing.delete(sender);
        for (const [id, cause] of signal.aborted ? [] : sender.unsent) {
          this.lacking.set(id, cause ?? this.lacking.get(id));
        }
        scope.abort();
      });
      this.#finishing.set(sender, finishing);
    }
  }
}

function shapeOf(coding: Coding, { length, filled }: StripePlan): StripeShape {
  return new StripeShape({ ...coding, chunks: filled?.chunks }, length);
}

function* forever(): Generator<undefined> {
  for (;;) yield;
}
