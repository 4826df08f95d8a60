import { sum } from '../../engine/util/index.ts';
import type { LinkShape } from '../../platform/try-out.ts';
import { LINK_CLASSES, type LinkId } from '../emulation/links.ts';
import type { LinkResult } from '../report.ts';
import { isThorough, type LabSettings } from '../settings.ts';
import { type ProbeOptions, probeDirection } from './link-probe.ts';
import type { LabPlace } from './place.ts';
import { downloads, type ProbePack, storeProbePacks, uploads } from './probe-traffic.ts';
import type { Route, TestPacks } from './route.ts';
import type { DeviceWorkers } from './workers.ts';

const OPEN_LANE = { upMbit: null, downMbit: null, roundTripMs: 0 };
/** Each provider gets this much of its upload time in one pack, to be downloaded. */
const HELD_MS = 1000;

/** The milliseconds of one round. A link is slower to get going than the stack. */
const STACK_PROBE = { thorough: 600, brief: 350 };
const LINK_PROBE = { thorough: 1400, brief: 700 };

type Stacks = Record<'up' | 'down', ProbeOptions['stackMbit']>;

/** Sets up the links of one run, and probes them. */
export class Links {
  readonly direct: Route;
  readonly #place: LabPlace;
  readonly #settings: LabSettings;
  readonly #testPacks: TestPacks;
  readonly #pool: DeviceWorkers;
  readonly #signal: AbortSignal;
  #held: ProbePack[] | undefined;
  #openShaper: Stacks | undefined;

  constructor(
    place: LabPlace,
    settings: LabSettings,
    testPacks: TestPacks,
    pool: DeviceWorkers,
    signal: AbortSignal,
  ) {
    this.direct = testPacks.route();
    this.#place = place;
    this.#settings = settings;
    this.#testPacks = testPacks;
    this.#pool = pool;
    this.#signal = signal;
  }

  /** There is one shaper, so the route is good until the next call. */
  async open(id: LinkId): Promise<Route> {
    return this.#routeThrough(this.#shapeOf(id));
  }

  /** 'unshaped' must come first: it leaves the packs that the other probes download. */
  async probe(id: LinkId): Promise<LinkResult> {
    const shape = this.#shapeOf(id);
    const stacks = await this.#stacksBehind(shape);
    const { up, down } = await this.#probeRoute(await this.#routeThrough(shape), stacks);
    return {
      id,
      emulated: shape !== undefined,
      up: { ...up, shapedMbit: shapedRate(shape, 'upMbit') },
      down: { ...down, shapedMbit: shapedRate(shape, 'downMbit') },
    };
  }

  /** The shaper works on this machine too, so behind it the stack's limit is a lower one. */
  async #stacksBehind(shape: LinkShape | undefined): Promise<Stacks> {
    const stack = this.#place.shapeLink ? 'unknown' : null;
    if (!shape) return { up: stack, down: stack };
    if (!this.#openShaper) {
      const open = { ...OPEN_LANE, providers: shape.providers.map(() => OPEN_LANE) };
      const route = await this.#routeThrough(open);
      const { up, down } = await this.#probeRoute(route, { up: stack, down: stack });
      this.#openShaper = { up: up.stackMbit, down: down.stackMbit };
    }
    return this.#openShaper;
  }

  async #probeRoute(route: Route, stacks: Stacks) {
    const [pool, signal] = [this.#pool, this.#signal];
    const thorough = isThorough(this.#settings);
    const effort = stacks.up === 'unknown' ? STACK_PROBE : LINK_PROBE;
    const options = {
      providers: route.map(({ label }, i) => ({
        label,
        hasSocket: this.#place.providers[i]?.type === 'node',
      })),
      busyMs: thorough ? effort.thorough : effort.brief,
    };
    const up = await probeDirection(uploads(route, pool, signal), {
      ...options,
      stackMbit: stacks.up,
    });
    const sizes = up.providers.map(({ mbit }) => mbit * 125 * HELD_MS);
    this.#held ??= await storeProbePacks(route, pool, sizes, signal);
    const traffic = downloads(route, this.#held, signal);
    const down = await probeDirection(traffic, { ...options, stackMbit: stacks.down });
    await this.#testPacks.deleteAll(new Set(this.#held.map(({ name }) => name)));
    return { up, down };
  }

  async #routeThrough(shape: LinkShape | undefined): Promise<Route> {
    return shape ? this.#testPacks.route(await this.#place.shapeLink?.(shape)) : this.direct;
  }

  #shapeOf(id: LinkId): LinkShape | undefined {
    const shape = LINK_CLASSES[id].shape?.(this.direct.length);
    const { roundTripMs } = this.#settings;
    if (!shape || roundTripMs === null) return shape;
    return { ...shape, providers: shape.providers.map((lane) => ({ ...lane, roundTripMs })) };
  }
}

function shapedRate(shape: LinkShape | undefined, rate: 'upMbit' | 'downMbit'): number | null {
  if (!shape) return null;
  return Math.min(shape[rate] ?? Infinity, sum(shape.providers.map((it) => it[rate] ?? Infinity)));
}
