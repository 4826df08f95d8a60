import type { ObjectName } from '../../engine/format/index.ts';
import type { Coding } from '../../engine/schemes/index.ts';
import { piecesNeeded } from '../../engine/schemes/index.ts';
import { at, MIB, randomBytes, range } from '../../engine/util/index.ts';
import { timeOnce } from '../measure/interleave.ts';
import { SMALL_READ_BYTES } from '../measure/scheme-workloads.ts';
import { median } from '../measure/statistics.ts';
import type { SharingCost } from '../model/predict.ts';
import { encodeOnce } from './coding-jobs.ts';
import type { Route } from './route.ts';
import type { DeviceWorkers } from './workers.ts';

const DATA_BYTES = 4 * MIB;
const ROUNDS = 3;
const SMALL_READS = 5;

/**
 * The link probes send packs that a node stores as they are. This times ready packs of a
 * deduplicating scheme against such packs, for what the node's own work on them adds.
 */
export async function measureSharingCost(
  route: Route,
  pool: DeviceWorkers,
  coding: Coding,
  signal: AbortSignal,
): Promise<SharingCost> {
  const timePacks = async (of: Coding): Promise<SharingCost> => {
    const { stripe, shape, packs } = await encodeOnce(pool, of, randomBytes(DATA_BYTES));
    const nameOf = (index: number): ObjectName => `packs/${at(stripe.packs, index).hash}`;
    const put = (index: number) =>
      at(route, index).provider.put(nameOf(index), at(packs, index), { signal });
    const part = { offset: shape.headBytes, length: SMALL_READ_BYTES };
    const get = (index: number) => at(route, index).provider.get(nameOf(index), part, { signal });
    const putMs = await timeOnce(() => Promise.all(range(0, packs.length).map(put)));
    const readMs = [];
    for (let read = 0; read < SMALL_READS; read++) {
      readMs.push(await timeOnce(() => Promise.all(range(0, piecesNeeded(of)).map(get))));
    }
    return { putMsPerByte: putMs / shape.storedBytes, smallReadMs: median(readMs) };
  };
  // A node opens its index with the first such pack.
  await timePacks(coding);
  const pairs: [SharingCost, SharingCost][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    pairs.push([await timePacks(coding), await timePacks({ ...coding, scheme: 'rs' })]);
  }
  const extra = (key: keyof SharingCost): number =>
    Math.max(0, median(pairs.map(([shared, plain]) => shared[key] - plain[key])));
  return { putMsPerByte: extra('putMsPerByte'), smallReadMs: extra('smallReadMs') };
}
