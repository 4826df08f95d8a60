import { messageOf } from '../../engine/errors.ts';
import type { ObjectName } from '../../engine/format/index.ts';
import { TrackedProvider } from '../../engine/providers/index.ts';
import { at, type Bytes, getOrAdd, KIB, MIB, randomBytes } from '../../engine/util/index.ts';
import { encodeOnce } from './coding-jobs.ts';
import type { Route } from './route.ts';
import type { DeviceWorkers } from './workers.ts';

// Requests that only move bytes: no file is read, and nothing is coded while the clock runs.

export const LARGEST_REQUEST_BYTES = 4 * MIB;
/** Nodes check a pack against its name, so even a probe needs real ones. */
const ONE_PACK = { scheme: 'rs', k: 1, r: 0, z: 0 } as const;

/** It can be sent again and again, but not twice at once. */
export interface Request {
  bytes: number;
  send(): Promise<unknown>;
}

/** Readies a request of about `bytes`. Those that will run at once have different `lane`s. */
export type Traffic = (provider: number, bytes: number, lane: number) => Promise<Request>;

export interface ProbePack {
  name: ObjectName;
  bytes: Bytes;
}

export function uploads(route: Route, pool: DeviceWorkers, signal: AbortSignal): Traffic {
  const packs = new Map<string, Promise<ProbePack>>();
  return async (index, bytes, lane) => {
    // Eight sizes to an octave, so that providers of like speed share their packs.
    const size = Math.round(2 ** (Math.round(8 * Math.log2(bytes)) / 8));
    const pack = await getOrAdd(packs, `${size} ${lane}`, () => makePack(pool, size));
    const provider = watched(route, index, signal);
    return {
      bytes: pack.bytes.length,
      send: () => blame(provider, provider.put(pack.name, pack.bytes)),
    };
  };
}

/** From one pack that each provider holds. */
export function downloads(route: Route, held: readonly ProbePack[], signal: AbortSignal): Traffic {
  const buffers = new Map<string, Bytes>();
  return async (index, bytes, lane) => {
    const { name, bytes: whole } = at(held, index);
    const range = { offset: 0, length: Math.min(Math.ceil(bytes), whole.length) };
    const into = getOrAdd(buffers, `${index} ${lane}`, () => new Uint8Array(whole.length).fill(1));
    const provider = watched(route, index, signal);
    const get = async (): Promise<void> => {
      const { length } = await provider.getRange(name, range, { into });
      if (length !== range.length) throw new Error('it sent less than was asked for');
    };
    return { bytes: range.length, send: () => blame(provider, get()) };
  };
}

/** Stores a pack of about `sizes[i]` on provider i, to be downloaded. */
export function storeProbePacks(
  route: Route,
  pool: DeviceWorkers,
  sizes: readonly number[],
  signal: AbortSignal,
): Promise<ProbePack[]> {
  return Promise.all(
    sizes.map(async (size, index) => {
      const pack = await makePack(pool, Math.max(16 * KIB, size));
      const provider = watched(route, index, signal);
      await blame(provider, provider.put(pack.name, pack.bytes));
      return pack;
    }),
  );
}

async function makePack(pool: DeviceWorkers, bytes: number): Promise<ProbePack> {
  const plain = randomBytes(Math.min(LARGEST_REQUEST_BYTES, Math.ceil(bytes)));
  const { stripe, packs } = await encodeOnce(pool, ONE_PACK, plain);
  return { name: `packs/${at(stripe.packs, 0).hash}`, bytes: at(packs, 0) };
}

/** A wrapper for each request: it notices stalls, but does not queue one request behind another. */
function watched(route: Route, index: number, signal: AbortSignal): TrackedProvider {
  const { provider, label } = at(route, index);
  return new TrackedProvider(provider, label, { signal });
}

function blame({ label }: TrackedProvider, request: Promise<void>): Promise<void> {
  return request.catch((cause) => {
    throw new Error(`${label}: ${messageOf(cause)}.`, { cause });
  });
}
