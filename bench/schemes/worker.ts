import { expose } from 'comlink';
import { detectBuild, loadCore } from '../../web/engine/core/index.ts';
import type { Coding } from '../../web/engine/schemes/index.ts';
import { StripeShape } from '../../web/engine/schemes/index.ts';
import { at, randomBytes } from '../../web/engine/util/index.ts';
import { boundTerms } from '../../web/lab/measure/bound.ts';
import { interleave, type Timing } from '../../web/lab/measure/interleave.ts';
import { MEASURABLES, primitiveWorkload } from '../../web/lab/measure/primitive-workloads.ts';
import {
  SCHEME_OPERATIONS,
  sampleOf,
  schemeWorkload,
} from '../../web/lab/measure/scheme-workloads.ts';
import type { Workload } from '../../web/lab/measure/workload.ts';
import { residentKernel } from './resident-kernel.ts';

/** A workload's description, with the milliseconds that one run took in each round. */
export type Timed<Item extends Workload> = Omit<Item, 'run'> & { times: number[] };

const loading = detectBuild().then((build) => loadCore(build));

const bench = {
  async operations(coding: Coding, dataBytes: number, timing: Timing) {
    const plain = randomBytes(dataBytes);
    const workloads = [];
    for (const operation of SCHEME_OPERATIONS) {
      for (const hashing of [false, true]) {
        const workload = await schemeWorkload(await loading, operation, { coding, plain, hashing });
        workloads.push({ operation, hashing, ...workload });
      }
    }
    return time(workloads, timing);
  },

  async primitives(callBytes: number, dataBytes: number, timing: Timing) {
    const data = randomBytes(dataBytes);
    const calls = { callBytes, atOnce: 1 };
    const workloads = [];
    for (const primitive of MEASURABLES) {
      const workload = await primitiveWorkload(await loading, primitive, data, calls);
      workloads.push({ primitive, ...workload });
    }
    return time(workloads, timing);
  },

  /** A full stripe's encoding, in turns with each of its primitives. */
  async againstBound(coding: Coding, timing: Timing) {
    const core = await loading;
    const plain = randomBytes(StripeShape.full(coding).length);
    const { shape } = await sampleOf(core, coding, plain);
    const encode = await schemeWorkload(core, 'encode', { coding, plain, hashing: false });
    const terms = await boundTerms(core, shape);
    const all = await time([encode, await residentKernel(core, shape), ...terms], timing);
    return {
      encode: at(all, 0),
      residentKernel: at(all, 1),
      terms: terms.map(({ run, ...term }, i) => ({ ...term, times: at(all, 2 + i).times })),
    };
  },
};

export type SchemesBench = typeof bench;

expose(bench);

async function time<Item extends Workload>(items: Item[], timing: Timing): Promise<Timed<Item>[]> {
  const times = await interleave(
    items.map(({ run }) => run),
    timing,
  );
  return items.map(({ run, ...item }, i) => ({ ...item, times: at(times, i) }));
}
