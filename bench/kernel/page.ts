import { CORE_BUILDS, detectBuild, loadCore } from '../../web/engine/core/index.ts';
import { equalBytes, randomBytes } from '../../web/engine/util/index.ts';
import { interleave, type Timing } from '../../web/lab/measure/interleave.ts';
import { megabytesPerSecond } from '../../web/lab/measure/statistics.ts';
import { type Coder, type Layout, pieceBytesOf } from './coder.ts';
import { npmCoder } from './npm-coder.ts';
import { siaCoder } from './sia-coder.ts';
import { copyingCoder, residentCoder, withoutOnes } from './strew-coders.ts';

export interface Series {
  layout: Layout;
  operation: 'encode' | 'rebuild';
  coder: string;
  /** MB/s of user data, one for each round. */
  speeds: number[];
}

declare global {
  var kernelBench: { detectBuild: typeof detectBuild; measure: typeof measure };
}

globalThis.kernelBench = { detectBuild, measure };

async function measure(layout: Layout, timing: Timing): Promise<Series[]> {
  const pieceBytes = pieceBytesOf(layout);
  const data = Array.from({ length: layout.k }, () => randomBytes(pieceBytes));
  const coders = [
    await siaCoder(layout, data),
    ...(await strewCoders(layout, data)),
    await npmCoder(layout, data),
  ];
  for (const coder of coders) checkRoundTrip(coder, layout, data);

  const series: Series[] = [];
  for (const operation of ['encode', 'rebuild'] as const) {
    const tasks = coders.map((coder) => coder[operation]);
    const times = await interleave(tasks, timing);
    for (const [index, { name }] of coders.entries()) {
      const speeds = (times[index] ?? []).map((ms) =>
        megabytesPerSecond(layout.k * pieceBytes, ms),
      );
      series.push({ layout, operation, coder: name, speeds });
    }
  }
  return series;
}

async function strewCoders({ k, r }: Layout, data: Uint8Array[]): Promise<Coder[]> {
  const best = await loadCore(await detectBuild());
  const parity = best.reedSolomonParity(k, r);
  const coders: Coder[] = [];
  for (const build of CORE_BUILDS.slice(CORE_BUILDS.indexOf(best.build))) {
    coders.push(await residentCoder(build, await loadCore(build), parity, data));
  }
  return [
    ...coders,
    await residentCoder('no-xor-row', best, withoutOnes(best, parity), data),
    copyingCoder('with-copies', best, parity, data),
  ];
}

/** Rebuilding r data pieces needs every parity piece, so this checks both directions. */
function checkRoundTrip(coder: Coder, { k, r }: Layout, data: Uint8Array[]): void {
  const rebuilt = coder.roundTrip();
  const isRight = (piece: Uint8Array, index: number) =>
    equalBytes(piece, rebuilt[index] ?? new Uint8Array());
  if (!data.slice(0, r).every(isRight)) {
    throw new Error(`${coder.name} rebuilt wrong bytes at ${k} + ${r}.`);
  }
}
