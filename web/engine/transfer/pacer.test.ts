import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LEVEL_COST } from './ceilings.ts';
import { CoderPool } from './coder-pool.ts';
import { Pacer } from './pacer.ts';

const BYTES = 16e6;
const { signal } = new AbortController();

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const take = (speed) => new Promise((resolve) => setTimeout(resolve, BYTES / 1000 / speed));
const newPacer = () => new Pacer(new CoderPool(3, () => ({ coder: {}, stop() {} })));

/** Uploads stripes at these MB/s, and gives the level of each. */
async function upload(pacer, count, { compress = 170, encode = 500, link, kept = 0.3 }) {
  const levels = [];
  const stripes = async () => {
    for (let i = 0; i < count; i++) {
      await pacer.run('fingerprint', BYTES, signal, () => take(600));
      await pacer.compress(signal, async (_, level) => {
        levels.push(level);
        await take(compress / LEVEL_COST[level]);
        return { framing: { size: BYTES, frames: [kept * BYTES] } };
      });
      await pacer.run('encode', BYTES, signal, () => take(encode));
      await pacer.send(BYTES, () => take(link));
    }
  };
  await Promise.all([stripes(), vi.runAllTimersAsync()]);
  return levels;
}

test.each([
  ['a slow link', { link: 2 }, 9, 1],
  ['a middling link', { link: 60 }, 3, 2],
  ['loopback, which outruns coding', { link: 2000 }, 3, 3],
  ['a slow device on a slow link', { compress: 15, encode: 40, link: 3 }, 3, 1],
  ['a slow device on a fast link', { compress: 15, encode: 40, link: 100 }, 1, 3],
  ['data that does not shrink', { compress: 5000, kept: 0.96, link: 2 }, 3, 1],
])('%s', async (_, speeds, level, workers) => {
  const pacer = newPacer();
  expect((await upload(pacer, 12, speeds)).slice(0, 3)).toEqual([3, 3, 3]);
  expect(pacer.pace).toEqual({ level, workers });
});

test('a busy spell never lowers the level of a device that has once been quick', async () => {
  const pacer = newPacer();
  const busy = { compress: 5, encode: 20, link: 200 };
  const levels = [
    ...(await upload(pacer, 7, busy)),
    ...(await upload(pacer, 1, { link: 200 })),
    ...(await upload(pacer, 30, busy)),
  ];
  expect(new Set(levels)).toEqual(new Set([3]));
});

test('only the chosen workers code, and all do again once the link is fast', async () => {
  const pacer = newPacer();
  const mostAtOnce = async () => {
    let [running, most] = [0, 0];
    const job = async () => {
      most = Math.max(most, ++running);
      await take(500);
      running -= 1;
    };
    const jobs = [1, 2, 3, 4].map(() => pacer.run('encode', BYTES, signal, job));
    await Promise.all([...jobs, vi.runAllTimersAsync()]);
    return most;
  };
  await upload(pacer, 4, { link: 2 });
  expect(await mostAtOnce()).toBe(1);
  await upload(pacer, 8, { link: 500 });
  expect(await mostAtOnce()).toBe(3);
});
