import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { StripeShape } from '../../engine/schemes/stripe-shape.ts';
import { MIB } from '../../engine/util/bytes.ts';
import { conditionsOf, steadyState, tippingPointMbit } from './ceilings.ts';
import { predictRead, predictSmallReads, predictWrite } from './predict.ts';
import { chooseSize } from './sizes.ts';

const AES = { scheme: 'aes-rs', k: 4, r: 2, z: 0 };
const SHAMIR = { scheme: 'shamir', k: 2, r: 2, z: 2 };

const figure = (value) => ({ value, spread: 0, samples: 1 });

function sceneOf({
  coding = AES,
  workerSpeed = 1e6,
  workers = 1,
  slowdown = 1,
  linkMbit = null,
  stackMbit = null,
  limits = [],
  latencyMs = 0,
}) {
  const speed = {
    oneWorker: figure(workerSpeed),
    cold: figure(workerSpeed),
    allWorkers: figure(workers * workerSpeed),
  };
  const providers = Array.from({ length: 6 }, (_, i) => ({
    limitMbit: limits[i] ?? null,
    latencyMs: figure(latencyMs),
  }));
  return {
    device: { workers, slowdown, parallelism: 4 },
    speeds: {
      coding,
      encode: speed,
      decode: speed,
      degradedDecode: speed,
      randomReadMs: figure(1),
    },
    direction: { linkMbit, stackMbit, requestMs: 0, providers },
  };
}

function conditionsIn({ device, speeds, direction }, operation) {
  return conditionsOf(device, speeds, { up: direction, down: direction }, operation);
}

describe('the steady state', () => {
  test.each([
    [{ linkMbit: 120, workerSpeed: 50 }, 'write', 10, 'link'],
    [{ linkMbit: 120, workerSpeed: 50 }, 'read', 15, 'link'],
    [{ linkMbit: 120, workerSpeed: 50 }, 'greedy-read', 10, 'link'],
    [{ linkMbit: 120, workerSpeed: 50, coding: SHAMIR }, 'write', 5, 'link'],
    [{ linkMbit: 1200, workerSpeed: 50 }, 'write', 50, 'coding'],
    [{ stackMbit: 1200, workerSpeed: 100, workers: 4 }, 'write', 80, 'stack'],
    [{ linkMbit: 120, limits: [null, 2] }, 'read', 1, 'provider'],
    [{ linkMbit: 120, limits: [null, 2] }, 'greedy-read', 10, 'link'],
  ])('%j, %s: %d MB/s, held back by %s', (scene, operation, speed, bottleneck) => {
    expect(steadyState(conditionsIn(sceneOf(scene), operation))).toEqual({
      speed: expect.closeTo(speed),
      bottleneck,
    });
  });

  test('the limit changes at the tipping point', () => {
    const conditions = conditionsIn(sceneOf({ workerSpeed: 50 }), 'write');
    const tip = tippingPointMbit(conditions);
    expect(tip).toBe(600);
    expect(steadyState({ ...conditions, linkMbit: 0.99 * tip }).bottleneck).toBe('link');
    expect(steadyState({ ...conditions, linkMbit: 1.01 * tip }).bottleneck).toBe('coding');
  });
});

describe('the simulation', () => {
  test('one stripe is coded, then sent, then acknowledged', () => {
    const scene = sceneOf({ workerSpeed: 10, slowdown: 5, linkMbit: 80, latencyMs: 100 });
    const { storedBytes } = new StripeShape(AES, 1e6);
    expect(predictWrite(scene, 1e6)).toBeCloseTo(100 + storedBytes / 10_000 + 100);
  });

  test('a greedy read does not wait for a slow provider, and a plain one does', () => {
    const scene = sceneOf({ limits: [80, 0.8, 80, 80, 80, 80] });
    const [plain, greedy, hedged] = ['plain', 'greedy', 'hedged'].map((mode) =>
      predictRead(scene, 4 * MIB, mode),
    );
    expect(plain / greedy).toBeCloseTo(100, 0);
    expect(hedged).toBeCloseTo(greedy);
  });

  test('a small read pays for the pieces that its scheme needs', () => {
    const timeOf = (coding) =>
      predictSmallReads(
        sceneOf({ coding, linkMbit: 8, latencyMs: 10 }),
        new StripeShape(coding, MIB),
        [0],
      );
    expect(timeOf(AES)).toBeCloseTo(10 + 65.552 + 1);
    expect(timeOf(SHAMIR)).toBeCloseTo(10 + 4 * 65.536 + 1);
  });

  test('no transfer beats the steady state, and a long one comes near it', () => {
    const rate = (least, most) => fc.integer({ min: least, max: most });
    const scenes = fc.record({
      coding: fc.constantFrom(AES, SHAMIR),
      workerSpeed: rate(5, 500),
      linkMbit: rate(5, 2000),
      limits: fc.array(fc.option(rate(5, 500)), { maxLength: 6 }),
    });
    fc.assert(
      fc.property(scenes, (request) => {
        const scene = sceneOf(request);
        const bytes = 512 * MIB;
        const { speed } = steadyState(conditionsIn(scene, 'write'));
        const share = bytes / 1000 / predictWrite(scene, bytes) / speed;
        expect(share).toBeLessThanOrEqual(1);
        expect(share).toBeGreaterThan(0.75);
      }),
      { seed: 4, numRuns: 30 },
    );
  });
});

test('a size takes the wanted time, or up to four times that to come near the steady speed', () => {
  const atOneMegabyte = (startMs) => chooseSize(AES, 1000, 1, (bytes) => startMs + bytes / 1000);
  expect(atOneMegabyte(0)).toBe(MIB);
  expect(atOneMegabyte(500)).toBe(1.5 * MIB);
  expect(atOneMegabyte(3900)).toBe(MIB / 8);
});
