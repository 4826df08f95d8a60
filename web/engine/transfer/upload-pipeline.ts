import type { Coding } from '../schemes/index.ts';
import { blockBytesOf, pieceCount, StripeShape } from '../schemes/index.ts';
import {
  type AbortScope,
  abortScope,
  Budget,
  type Bytes,
  mapAhead,
  onAbort,
  range,
  sum,
} from '../util/index.ts';
import { moveEncodeJob, moveScanJob } from './coder.ts';
import type { TransferContext } from './context.ts';
import { placeStripe, type Zoning } from './placement.ts';
import type { RetryPolicy } from './retry-policy.ts';
import type { SendEvent } from './send-events.ts';
import type { FileSource } from './source.ts';
import { StageClock, type StageTicket } from './stage-clock.ts';
import { fileBytesIn, type Preparation, type Stripe } from './stripe.ts';
import {
  type FilePart,
  planStripes,
  type RangesOf,
  SourceReader,
  type StripePlan,
  stripeBytesOf,
} from './stripe-plan.ts';
import { type SendControls, StripeSender } from './stripe-sender.ts';

/** The memory budget is the tighter limit for large stripes; this one is for small ones. */
export const STRIPES_AT_ONCE = 8;
/** Less would save nothing beside what the catalog must then say, and is not worth loading zstd. */
const LEAST_COMPRESSED_BYTES = 512;

export interface PipelineSettings {
  coding: Coding;
  controls: SendControls;
  retryPolicy: RetryPolicy;
  emit(event: SendEvent): void;
  /** Is told which stage each stripe is in. */
  clock?: StageClock | undefined;
  /** Makes stripes smaller than the coding allows. */
  stripeBytes?: number | undefined;
  /** Also ends the packs that are still on their way after the last stripe. */
  signal: AbortSignal;
}

export interface SentStripe {
  /** As it was placed on reaching the threshold. Events tell of the packs that arrive later. */
  readonly stripe: Stripe;
  readonly parts: readonly FilePart[];
  /** The bytes of files that it holds. Parts that repeat a chunk count once. */
  readonly dataBytes: number;
}

interface RunOptions {
  /** By default, all of each file. */
  rangesOf?: RangesOf;
  /** Ends this run with its unfinished stripes. The last packs of finished ones go on. */
  stop?: AbortSignal;
  /** For a deduplicating scheme. */
  zoning?: Zoning | undefined;
  compression?: boolean | undefined;
}

type PlanSource = (signal: AbortSignal) => Iterator<StripePlan> | AsyncIterator<StripePlan>;

/** Reads, encodes and sends stripes, with all three overlapped. It knows nothing of the catalog. */
export class UploadPipeline {
  readonly #context: TransferContext;
  readonly #settings: PipelineSettings;
  readonly #scope: AbortScope;
  readonly #reader: SourceReader;
  readonly #clock: StageClock;
  /** One for each stripe that has not settled. */
  readonly #finishing = new Set<Promise<void>>();
  /** Starts anywhere, or small uploads would all land on the first group. */
  #turn = Math.floor(Math.random() * 2 ** 16);

  constructor(context: TransferContext, settings: PipelineSettings) {
    this.#context = context;
    this.#scope = abortScope(settings.signal);
    this.#settings = { ...settings, signal: this.#scope.signal };
    this.#reader = new SourceReader(settings.emit);
    this.#clock = settings.clock ?? new StageClock();
  }

  /** Yields each stripe, in order, once it has reached the threshold. */
  run(files: Iterable<FileSource>, options: RunOptions = {}): AsyncGenerator<SentStripe> {
    const { coding, stripeBytes } = this.#settings;
    const isDropped = (file: FileSource): boolean => this.#reader.isUnreadable(file);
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
        return plan && this.#store(plan, options, loop);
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
    await Promise.all(this.#finishing);
    this.#scope.abort();
    this.#context.trim();
  }

  async #store(plan: StripePlan, options: RunOptions, loop: AbortSignal): Promise<SentStripe> {
    // Not the loop's own signal: that one ends with the loop, and stragglers must outlive it.
    const scope = abortScope(this.#settings.signal);
    const unlink = onAbort(loop, () => scope.abort(loop.reason));
    const ticket = this.#clock.ticket();
    try {
      const sender = await this.#encode(plan, options, ticket, scope.signal);
      await this.#context.pacer.send(plan.length, () => this.#send(sender, ticket, scope));
      const dataBytes = plan.filled
        ? fileBytesIn(sender.stripe)
        : sum(plan.parts.map(({ length }) => length));
      return { stripe: sender.stripe, parts: plan.parts, dataBytes };
    } catch (error) {
      scope.abort();
      throw error;
    } finally {
      ticket.leave();
      unlink();
    }
  }

  /** The caller has acquired the memory for the plan's data and packs. */
  async #encode(
    plan: StripePlan,
    { zoning, compression }: RunOptions,
    ticket: StageTicket,
    signal: AbortSignal,
  ): Promise<StripeSender> {
    const { memory, buffers, pacer, providerSet } = this.#context;
    let { storedBytes } = shapeOf(this.#settings.coding, plan);
    const { zoneKey, key } = zoning ?? {};
    const coding = { ...this.#settings.coding, zoneKey, key, chunks: plan.filled?.chunks };
    const placement = zoning
      ? { members: zoning.members, spares: [] }
      : placeStripe(providerSet.ids, pieceCount(coding), this.#turn++);
    try {
      const data = plan.filled?.plain ?? buffers.take(plan.length);
      ticket.move('files');
      if (!plan.filled) await this.#reader.read(plan.parts, data, signal);
      ticket.move('coding');
      const { plain, ...compressed } = await this.#compress(data, compression, signal);
      const shape = new StripeShape(coding, plain.length);
      memory.release(storedBytes - shape.storedBytes);
      storedBytes = shape.storedBytes;
      const result = await pacer.run('encode', plan.length, signal, (coder) => {
        const packs = range(0, pieceCount(coding)).map(() => buffers.take(shape.packBytes));
        return coder.encode(moveEncodeJob({ coding, plain, packs }));
      });
      buffers.give(result.plain);
      const { controls, emit } = this.#settings;
      const options = { placement, controls, emit };
      const listed = plan.filled?.listed;
      const stripe = { ...result.stripe, ...(listed && { listed }), ...compressed };
      return new StripeSender(this.#context, stripe, result.packs, options);
    } catch (error) {
      memory.release(storedBytes);
      throw error;
    } finally {
      memory.release(plan.length);
    }
  }

  async #compress(
    data: Bytes,
    isWanted: boolean | undefined,
    signal: AbortSignal,
  ): Promise<Preparation & { plain: Bytes }> {
    if (!isWanted || data.length < LEAST_COMPRESSED_BYTES) return { plain: data };
    const { data: plain, framing } = await this.#context.pacer.compress(signal, (coder, level) =>
      coder.compress(moveScanJob({ data, level })),
    );
    return framing ? { plain: plain.subarray(0, sum(framing.frames)), zstd: framing } : { plain };
  }

  async #send(sender: StripeSender, ticket: StageTicket, scope: AbortScope): Promise<void> {
    const { signal } = scope;
    let isStored = false;
    try {
      await this.#settings.retryPolicy.retry(signal, () => sender.reach(ticket, signal));
      isStored = true;
    } finally {
      const finishing = sender.finish(isStored, signal).then(() => {
        this.#finishing.delete(finishing);
        scope.abort();
      });
      this.#finishing.add(finishing);
    }
  }
}

function shapeOf(coding: Coding, { length, filled }: StripePlan): StripeShape {
  return new StripeShape({ ...coding, chunks: filled?.chunks }, length);
}

function* forever(): Generator<undefined> {
  for (;;) yield;
}
