import { describe, expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { decodeIndependently } from '../../testing/vectors/independent-decoder.ts';
import { loadVectors } from '../../testing/vectors/load.ts';
import { expectedOutcomes, runVector } from '../../testing/vectors/run.ts';
import { ownCheckOf } from '../../testing/vectors/vector.ts';
import { CORE_BUILDS } from '../core/core.ts';
import { subsets } from '../util/lists.ts';
import { SCHEMES } from './registry.ts';
import { piecesNeeded } from './scheme.ts';

describe.each(SCHEMES)('$id', ({ id, family }) => {
  const vectors = loadVectors(id);

  test.each(CORE_BUILDS)('the frozen vectors, on the %s build', async (build) => {
    const core = await testCore(build);
    for (const vector of vectors) {
      expect(await runVector(core, vector), vector.name).toEqual(expectedOutcomes(vector));
    }
  });

  test('they reach every stage that can refuse', () => {
    const stages = new Set(vectors.flatMap(({ reads }) => reads.map(({ failsAt }) => failsAt)));
    const own = family === 'encryption' ? [ownCheckOf(id)] : [];
    expect(stages).toEqual(new Set([undefined, 'head', 'span', 'too-few-pieces', ...own]));
  });

  test('an independent decoder agrees, from every n − r packs', () => {
    for (const vector of vectors) {
      const isSound = vector.reads.some(({ failsAt }) => !failsAt);
      for (const indexes of subsets(vector.packs.length, piecesNeeded(vector.stripe))) {
        const decode = () => decodeIndependently(vector, indexes);
        if (isSound) expect(decode()).toBe(vector.lastChunk);
        else expect(decode).toThrow(/authenticate|strew aont-rs v1|fingerprint/);
      }
    }
  });
});
