import { expect, onTestFinished, test, vi } from 'vitest';
import { collect, digest, fetchFile, seededBytes, startRig, store } from '../../testing/rig.ts';
import { TooFewProvidersError } from '../errors.ts';
import { sleep } from '../util/async.ts';
import { Budget } from '../util/budget.ts';
import { range } from '../util/lists.ts';
import { RetryPolicy } from './retry-policy.ts';

const MEGABIT_BYTES_PER_MS = 125;
const SLICE_BYTES = 1250;

/** The pauses between the tries of a step that always fails, over ten seconds. */
async function pausesOf(retry, failure) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const times = [];
  retry(async () => {
    times.push(Date.now());
    throw failure;
  }).catch(() => {});
  await vi.advanceTimersByTimeAsync(10_000);
  return times.slice(1).map((time, i) => time - times[i]);
}

test('a held-up step is tried ever more slowly', async () => {
  const { signal } = new AbortController();
  const step = (fail) => new RetryPolicy(true).retry(signal, fail);
  expect(await pausesOf(step, new TooFewProvidersError('Storing', 5, 4, []))).toEqual([
    250, 500, 1000, 2000, 2000, 2000, 2000,
  ]);
});

test('with one provider dead and one stalled, a new device opens, reads and stores', async () => {
  const rig = await startRig();
  await store(await rig.create({ tuning: { tailRecords: 1 } }), { old: 'from a snapshot' });
  rig.providers[0].stalls = () => true;
  await rig.stop(1);
  // No step may wait for the stall to be detected.
  const vault = await rig.open({ stallMs: 3_600_000 });
  expect(String(await fetchFile(vault, 'old'))).toBe('from a snapshot');
  const source = {
    type: 'file',
    path: 'new',
    size: 1,
    modified: 0,
    read: async (_, to) => to.fill(33),
  };
  await vault.upload([source], { threshold: 4 }).done;
  expect(String(await fetchFile(vault, 'new'))).toBe('!');
});

test('ten files go up and come back on a 1 Mbit/s link, in requests that outlast the time-out', async () => {
  const rig = await startRig();
  const stallMs = 1800;
  await rig.create();
  const vault = await rig.open({ stallMs });
  const link = new Budget(1);
  const durations = [];
  const cross = async (length, { signal, onProgress }) => {
    const start = performance.now();
    for (let moved = SLICE_BYTES; moved < length + SLICE_BYTES; moved += SLICE_BYTES) {
      await link.run(1, signal, () => sleep(SLICE_BYTES / MEGABIT_BYTES_PER_MS));
      onProgress?.(Math.min(moved, length));
    }
    durations.push(performance.now() - start);
  };
  for (const provider of rig.providers) {
    const [put, get] = [provider.put.bind(provider), provider.get.bind(provider)];
    provider.put = (name, bytes, options) =>
      cross(bytes.length, options).then(() => put(name, bytes, { signal: options.signal }));
    provider.get = async (name, range, options) => {
      const bytes = await get(name, range, { signal: options.signal });
      await cross(bytes.length, options);
      return bytes;
    };
  }
  const files = Object.fromEntries(range(0, 10).map((i) => [`file-${i}`, seededBytes(30_000, i)]));
  rig.forgetRequests();
  expect(await store(vault, files)).toMatchObject({ storedFiles: 10, survives: 2 });
  const read = await collect(vault.readAll(await vault.list()));
  expect(digest(read)).toBe(digest(Buffer.concat(Object.values(files))));
  expect(durations.filter((it) => it > stallMs).length).toBeGreaterThanOrEqual(10);
  for (const { requests } of rig.providers) {
    expect(requests.filter((it) => it.verb === 'put' && it.name.startsWith('packs/'))).toHaveLength(
      1,
    );
  }
});
