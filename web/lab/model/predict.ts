import {
  LEAST_SOCKET_BYTES,
  PACK_PUTS_AT_ONCE,
  SOCKET_WINDOW_BYTES,
} from '../../engine/providers/index.ts';
import { pieceCount, piecesNeeded, StripeShape } from '../../engine/schemes/index.ts';
import type { ReadMode } from '../../engine/transfer/index.ts';
import {
  STRIPE_BUDGET_BYTES,
  STRIPES_AHEAD,
  STRIPES_AT_ONCE,
} from '../../engine/transfer/index.ts';
import { at, range, sum } from '../../engine/util/index.ts';
import { fullStripeBytes } from '../measure/sample-stripe.ts';
import type {
  CodingSpeed,
  DeviceCoding,
  DeviceResult,
  DirectionResult,
  Figure,
} from '../report.ts';
import { type Process, Resource, Simulation, type Work } from './simulation.ts';
import { packsForSmallRead, rangesForSmallRead } from './small-reads.ts';

// How long a transfer of a given size takes: the engine's pipelines, with its own limits on what is
// in flight, played out on the figures of microbenchmarks and link probes. Nothing here is fitted.

/** What nodes on this same device take to deduplicate packs, and to piece them together again. */
export interface SharingCost {
  putMsPerByte: number;
  smallReadMs: number;
}

export interface Scene {
  device: DeviceResult;
  speeds: DeviceCoding;
  direction: DirectionResult;
  sharing?: SharingCost | undefined;
}

/** All predictions are in milliseconds. */
export function predictWrite(scene: Scene, bytes: number): number {
  const play = new Play(scene);
  return play.stripes(bytes, STRIPES_AT_ONCE, (shape) => play.write(shape));
}

export function predictRead(scene: Scene, bytes: number, mode: ReadMode): number {
  const play = new Play(scene);
  return play.stripes(bytes, STRIPES_AHEAD, (shape) => play.read(shape, mode));
}

export function predictSmallReads(scene: Scene, shape: StripeShape, offsets: number[]): number {
  const play = new Play(scene);
  return play.simulation.run(play.smallReads(shape, offsets));
}

/** The packs that a read asks for. A hedged read is taken to know the fastest from the start. */
export function packsAsked({ speeds: { coding }, direction }: Scene, mode: ReadMode): number[] {
  const all = range(0, pieceCount(coding));
  if (mode === 'greedy') return all;
  const limitOf = (index: number): number => at(direction.providers, index).limitMbit ?? 1e9;
  if (mode === 'hedged') all.sort((a, b) => limitOf(b) - limitOf(a));
  if (mode === 'degraded') all.reverse();
  return all.slice(0, piecesNeeded(coding));
}

class Play {
  readonly simulation: Simulation;
  readonly #scene: Scene;
  readonly #memory = new Resource(STRIPE_BUDGET_BYTES);
  /** A stripe is cut only once the one before it has its memory. */
  readonly #cutting = new Resource(1);
  readonly #requests = new Resource(1);
  /** Local nodes share one thread. */
  readonly #nodes = new Resource(1);
  readonly #workers: Resource;
  readonly #puts: Resource[];
  /** Sets of output buffers that earlier stripes have given back. */
  #warmBuffers = 0;

  constructor(scene: Scene) {
    const { device, direction } = scene;
    this.#scene = scene;
    this.#workers = new Resource(device.workers);
    this.#puts = direction.providers.map(() => new Resource(PACK_PUTS_AT_ONCE));
    this.simulation = new Simulation({
      cores: device.parallelism,
      link: bytesPerMs(direction.linkMbit),
      stack: bytesPerMs(direction.stackMbit),
      providers: direction.providers.map(({ limitMbit }) => bytesPerMs(limitMbit)),
    });
  }

  stripes(bytes: number, atOnce: number, each: (shape: StripeShape) => Process): number {
    const { simulation } = this;
    const { coding } = this.#scene.speeds;
    const full = fullStripeBytes(coding);
    function* inOrder(): Process {
      const ended: (() => boolean)[] = [];
      for (let offset = 0; offset < bytes; offset += full) {
        ended.push(simulation.spawn(each(new StripeShape(coding, Math.min(full, bytes - offset)))));
        if (ended.length >= atOnce) yield at(ended, ended.length - atOnce);
      }
    }
    return simulation.run(inOrder());
  }

  *write(shape: StripeShape): Process {
    const { fingerprint } = this.#scene.speeds;
    yield* this.#cutting.take();
    if (fingerprint) yield* this.#work(shape.length, fingerprint, fingerprint);
    yield* this.#memory.take(shape.length + shape.storedBytes);
    this.#cutting.give();
    yield* this.#code(shape.length, this.#scene.speeds.encode);
    this.#memory.give(shape.length);
    const puts = range(0, pieceCount(shape.coding)).map((provider) =>
      this.simulation.spawn(this.#put(provider, shape.packBytes)),
    );
    yield () => puts.every((hasEnded) => hasEnded());
    this.#warmBuffers += 1;
  }

  *read(shape: StripeShape, mode: ReadMode): Process {
    const { decode, degradedDecode } = this.#scene.speeds;
    const needed = piecesNeeded(shape.coding);
    const asked = packsAsked(this.#scene, mode);
    const held = shape.length + shape.spans(0, shape.chunkCount).length * pieceCount(shape.coding);
    yield* this.#memory.take(held);
    yield* this.#fetch(asked, needed, shape.packBytes);
    yield* this.#code(shape.length, asked.every((it) => it < needed) ? decode : degradedDecode);
    this.#memory.give(held);
    this.#warmBuffers += 1;
  }

  *smallReads(shape: StripeShape, offsets: readonly number[]): Process {
    for (const offset of offsets) {
      const ranges = rangesForSmallRead(shape, offset);
      const asked = packsForSmallRead(shape, offset).flatMap((pack) => ranges.map(() => pack));
      yield* this.#fetch(asked, asked.length, sum(ranges) / ranges.length);
      yield delay(this.#scene.speeds.randomReadMs.value + (this.#scene.sharing?.smallReadMs ?? 0));
    }
  }

  *#code(bytes: number, { oneWorker, cold }: CodingSpeed): Process {
    const speed = this.#warmBuffers > 0 ? oneWorker : cold;
    this.#warmBuffers = Math.max(0, this.#warmBuffers - 1);
    yield* this.#work(bytes, speed, oneWorker);
  }

  /** A slowed worker computes at full speed, and then sleeps. */
  *#work(bytes: number, speed: Figure, oneWorker: Figure): Process {
    const { slowdown } = this.#scene.device;
    yield* this.#workers.take();
    const asleepMs = (bytes / 1000 / oneWorker.value) * (1 - 1 / slowdown);
    yield { kind: 'compute', left: Math.max(0, bytes / 1000 / speed.value - asleepMs) };
    yield delay(asleepMs);
    this.#workers.give();
  }

  *#put(provider: number, bytes: number): Process {
    const turns = at(this.#puts, provider);
    yield* turns.take();
    const { hasSocket, latencyMs } = at(this.#scene.direction.providers, provider);
    if (hasSocket && bytes >= LEAST_SOCKET_BYTES) {
      yield { kind: 'flow', left: bytes, provider, most: SOCKET_WINDOW_BYTES / latencyMs.value };
    } else {
      yield* this.#startRequest();
      yield { kind: 'flow', left: bytes, provider };
    }
    yield* this.#nodes.take();
    yield { kind: 'compute', left: bytes * (this.#scene.sharing?.putMsPerByte ?? 0) };
    this.#nodes.give();
    yield this.#roundTrip(provider);
    turns.give();
    this.#memory.give(bytes);
  }

  /** Once `needed` have arrived, the rest are cancelled. */
  *#fetch(providers: readonly number[], needed: number, bytes: number): Process {
    const gets = providers.map((provider) => {
      const flow: Work = { kind: 'flow', left: bytes, provider };
      const wait = this.#roundTrip(provider);
      return { flow, wait, hasEnded: this.simulation.spawn(this.#get(wait, flow)) };
    });
    yield () => gets.filter(({ hasEnded }) => hasEnded()).length >= needed;
    for (const { flow, wait } of gets) flow.left = wait.left = 0;
  }

  *#get(wait: Work, flow: Work): Process {
    yield* this.#startRequest();
    yield wait;
    yield flow;
  }

  *#startRequest(): Process {
    yield* this.#requests.take();
    yield delay(this.#scene.direction.requestMs);
    this.#requests.give();
  }

  #roundTrip(provider: number): Work {
    const { providers, requestMs } = this.#scene.direction;
    return delay(at(providers, provider).latencyMs.value - requestMs);
  }
}

function delay(milliseconds: number): Work {
  return { kind: 'delay', left: Math.max(0, milliseconds) };
}

function bytesPerMs(mbit: number | null): number {
  return mbit === null ? Infinity : mbit * 125;
}
