import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { fewer } from '../../testing/soak.ts';
import { SEED, TestStripe } from '../../testing/stripes.ts';
import { chooseCoding, LayoutError, type LayoutLimits } from './layouts.ts';
import { type Coding, SCHEMES, schemeById } from './registry.ts';
import { type Layout, pieceCount } from './scheme.ts';

const core = await testCore();
const KEYLESS = { k: 2, reason: 'A keyless vault needs k of 2 or more.' };

function attempt(...choice: Parameters<typeof chooseCoding>): Coding | LayoutError {
  try {
    return chooseCoding(...choice);
  } catch (error) {
    if (error instanceof LayoutError) return error;
    throw error;
  }
}

function refusal(...choice: Parameters<typeof chooseCoding>): LayoutError {
  const outcome = attempt(...choice);
  if (outcome instanceof LayoutError) return outcome;
  throw new Error(`${JSON.stringify(outcome)} was accepted.`);
}

const numbersOf = (layout: Layout | undefined) => layout && [layout.k, layout.r, layout.z];

test.each<[string, Partial<Layout>, number, number[]]>([
  ['aes-rs', {}, 6, [4, 2, 0]],
  ['aes-rs', {}, 37, [4, 2, 0]],
  ['aes-rs', {}, 4, [2, 2, 0]],
  ['aes-rs', {}, 2, [1, 1, 0]],
  ['aes-rs', {}, 1, [1, 0, 0]],
  ['aes-rs', { r: 3 }, 6, [3, 3, 0]],
  ['aes-rs', { k: 5 }, 6, [5, 1, 0]],
  ['aont-rs', {}, 3, [2, 1, 0]],
  ['shamir', {}, 6, [2, 2, 2]],
  ['shamir', {}, 3, [1, 1, 1]],
  ['secure-raid', { z: 1 }, 6, [3, 2, 1]],
  ['secure-raid', { k: 32 }, 37, [32, 2, 2]],
])('%s with %j on %i providers becomes %j', (scheme, request, providers, layout) => {
  expect(numbersOf(chooseCoding(scheme, request, { providers }))).toEqual(layout);
});

test.each<[string, Partial<Layout>, number[], string]>([
  ['aes-rs', { k: 8, r: 2 }, [4, 2, 0], 'k = 8, r = 2 makes 10 pieces'],
  ['aes-rs', { k: 5, r: 2 }, [4, 2, 0], 'there are only 6 providers'],
  ['aes-rs', { k: 5, r: 3 }, [3, 3, 0], 'makes 8 pieces'],
  ['aes-rs', { k: 10, r: 6 }, [3, 3, 0], 'makes 16 pieces'],
  ['aes-rs', { k: 7 }, [4, 2, 0], 'Even k = 7, r = 0 makes 7 pieces'],
  ['aes-rs', { r: 6 }, [1, 5, 0], 'Even k = 1, r = 6 makes 7 pieces'],
  ['aes-rs', { k: 0 }, [1, 2, 0], 'k must be at least 1'],
  ['aes-rs', { k: 2.4 }, [2, 2, 0], 'k must be a whole number, not 2.4'],
  ['aes-rs', { r: -1 }, [4, 0, 0], 'r must be 0 or more, not -1'],
  ['aes-rs', { z: 1 }, [4, 2, 0], 'takes no z'],
  ['ssms', { k: 1, r: 5 }, [2, 4, 0], 'one provider alone could read'],
  ['shamir', { z: 0 }, [3, 2, 1], 'unless z is at least 1'],
  ['shamir', { k: 4, r: 2, z: 2 }, [2, 2, 2], 'makes 8 pieces'],
  ['shamir', { k: 1, r: 6, z: 9 }, [1, 3, 2], 'makes 16 pieces'],
])('%s with %j on six providers is refused for %j', (scheme, request, nearest, reason) => {
  const error = refusal(scheme, request, { providers: 6 });
  expect(error.reason).toContain(reason);
  expect(numbersOf(error.nearest)).toEqual(nearest);
});

test('a refusal is one line: the cause, then the way out', () => {
  expect(refusal('aes-rs', { r: 3 }, { providers: 6, maxR: 2 })).toMatchObject({
    code: 'invalid',
    message:
      'r = 3 is more than the vault’s own r = 2, which no file can outlast. ' +
      'The nearest layout that works is k = 4, r = 2.',
  });
  expect(refusal('shamir', {}, { providers: 1 }).message).toBe(
    'Even k = 1, r = 0, z = 1 makes 2 pieces, each for a provider of its own, but there is only ' +
      '1 provider. No layout of this scheme fits so few providers.',
  );
});

test('a default is never blamed', () => {
  expect(refusal('ssms', { r: 5 }, { providers: 6 }, { k: 1 }).reason).toContain('7 pieces');
  expect(refusal('aes-rs', { k: 7 }, { providers: 6, maxR: 1 }).reason).toContain('7 pieces');
});

test('an unknown scheme is refused with the known ones, less the baselines', () => {
  expect(() => chooseCoding('rot13', {}, { providers: 6 })).toThrow(
    'Choose one of aes-rs, chacha-rs, ssms, aont-rs, shamir, secure-raid, caont-rs, lamassu.',
  );
});

describe('any request', () => {
  const maybe = <Value>(value: fc.Arbitrary<Value>) =>
    fc.option(value, { nil: undefined, freq: 3 });
  const anyNumber = fc.oneof(
    { arbitrary: fc.nat(8), weight: 12 },
    fc.integer({ min: -2, max: 300 }),
    fc.constantFrom(1.5, Number.NaN, Infinity, 1e21),
  );
  const anyChoice = fc.tuple(
    fc.constantFrom(...SCHEMES.map(({ id }) => id)),
    fc.record({ k: maybe(anyNumber), r: maybe(anyNumber), z: maybe(anyNumber) }),
    fc.record({
      providers: fc.oneof(fc.integer({ min: 1, max: 16 }), fc.constantFrom(37, 255, 300)),
      maxR: maybe(fc.nat(6)),
      leastK: maybe(fc.constant(KEYLESS)),
    }),
    fc.record({ k: maybe(fc.integer({ min: 1, max: 9 })), r: maybe(fc.nat(4)) }),
  );

  /** The words for each rule that a layout breaks. */
  function faultsOf({ scheme, k, r, z }: Coding, limits: LayoutLimits): string[] {
    const sharesSecret = ['shamir', 'secure-raid'].includes(scheme);
    const rules: Record<string, boolean> = {
      'whole number': ![k, r, z].every(Number.isInteger),
      '0 or more': r < 0 || z < 0,
      'k must be at least 1': k < 1,
      keyless: limits.leastK !== undefined && k < 2,
      'one provider alone': ['ssms', 'aont-rs', 'caont-rs'].includes(scheme) && k < 2,
      'unless z is at least 1': sharesSecret && z < 1,
      'takes no z': !sharesSecret && z > 0,
      'vault’s own r': r > (limits.maxR ?? Infinity),
      'the most is 255': k + r + z > 255,
      'a provider of its own': k + r + z > limits.providers,
    };
    return Object.keys(rules).filter((words) => rules[words]);
  }

  /** If this completion of a request cannot work, none can. */
  function humblest(id: string, request: Partial<Layout>, limits: LayoutLimits): Coding {
    const scheme = schemeById(id);
    return {
      scheme: scheme.id,
      k: request.k ?? Math.max(scheme.leastK, limits.leastK?.k ?? 1),
      r: request.r ?? 0,
      z: request.z ?? Number(scheme.family === 'secret-sharing'),
    };
  }

  test('is granted as stated, or refused for a rule that it really breaks', () => {
    fc.assert(
      fc.property(anyChoice, (choice) => {
        const [id, request, limits] = choice;
        const outcome = attempt(...choice);
        if (outcome instanceof LayoutError) {
          const faults = faultsOf(humblest(id, request, limits), limits);
          expect(faults.filter((words) => outcome.reason.includes(words))).toHaveLength(1);
        } else {
          expect(faultsOf(outcome, limits)).toEqual([]);
          for (const name of ['k', 'r', 'z'] as const) {
            expect(outcome[name]).toBe(request[name] ?? outcome[name]);
          }
        }
      }),
      { seed: SEED, numRuns: fewer(3000) },
    );
  });

  test('that is refused gets a layout that is granted, unless there is none', () => {
    fc.assert(
      fc.property(anyChoice, (choice) => {
        const [id, , limits] = choice;
        const outcome = attempt(...choice);
        fc.pre(outcome instanceof LayoutError);
        const { nearest, reason } = outcome;
        expect(nearest === undefined).toBe(faultsOf(humblest(id, {}, limits), limits).length > 0);
        if (!nearest) return;
        expect(faultsOf(nearest, limits)).toEqual([]);
        expect(chooseCoding(id, nearest, limits)).toEqual(nearest);
        // Too many pieces are cut down to what fits, and no further.
        if (reason.includes(' makes ')) {
          expect(pieceCount(nearest)).toBe(Math.min(limits.providers, 255));
        }
      }),
      { seed: SEED, numRuns: fewer(2000) },
    );
  });

  test('ends in a layout that stores data and survives its losses', async () => {
    await fc.assert(
      fc.asyncProperty(anyChoice, async (choice) => {
        const outcome = attempt(...choice);
        const coding = outcome instanceof LayoutError ? outcome.nearest : outcome;
        fc.pre(coding !== undefined);
        const encoded = await TestStripe.encode(core, coding, 100);
        expect(await encoded.decodesFrom(encoded.indexes.slice(coding.r))).toBe(true);
      }),
      { seed: SEED, numRuns: fewer(60) },
    );
  });
});
