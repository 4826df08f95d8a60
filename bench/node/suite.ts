import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { adoptBucket } from '../../server/node/storage/bucket-file.ts';
import { enrol } from '../../server/testing/enrol.ts';
import { LACKS_GARAGE, startGarage } from '../../server/testing/garage.ts';
import { spawnNode } from '../../server/testing/node-process.ts';
import { packOf } from '../../server/testing/objects.ts';
import type { S3Config } from '../../web/engine/providers/index.ts';
import { NodeProvider } from '../../web/engine/providers/index.ts';
import { KIB, MIB, randomBytes, range, sleep, sum } from '../../web/engine/util/index.ts';
import { median, megabytesPerSecond, quantile } from '../../web/lab/measure/statistics.ts';
import { combine, type Measurements } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { Client, newTally, type Tally } from './client.ts';

const CLIENTS = 50;
/** From a small file's pack to a full one. */
const SPAN_COUNTS = [1, 1, 4, 4, 16, 16, 32, 32, 64, 64, 64, 64];
const SAMPLE_EVERY_MS = 200;
const SCHEME_CODES = { disk: 1, containers: 64, bucket: 1 };

export const nodeSuite: Suite = {
  summary: 'one node process under 50 clients: errors, memory and speed',
  targets: {
    diskErrors: { atMost: 0 },
    diskLateVsEarlyMemory: { atMost: 1.15 },
    containersErrors: { atMost: 0 },
    containersLateVsEarlyMemory: { atMost: 1.15 },
    bucketErrors: { atMost: 0 },
    bucketLateVsEarlyMemory: { atMost: 1.15 },
  },
  async run({ quick }) {
    const onDisk = combine([
      await measure('disk', quick ? 6000 : 22_000),
      await measure('containers', quick ? 6000 : 22_000),
    ]);
    if (LACKS_GARAGE) {
      console.error('Skipped the node on a bucket, which needs Garage. "npm test" installs it.');
      return onDisk;
    }
    const garage = await startGarage();
    try {
      const bucket = await garage.createBucket();
      return combine([onDisk, await measure('bucket', quick ? 6000 : 20_000, bucket)]);
    } finally {
      await garage.close();
    }
  },
};

/** Each client is a tenant with a quota, which is the most work that a node can have. */
async function measure(
  storage: keyof typeof SCHEME_CODES,
  durationMs: number,
  bucket?: S3Config,
): Promise<Measurements> {
  const packs = await Promise.all(
    SPAN_COUNTS.map((spans) =>
      packOf(
        SCHEME_CODES[storage],
        range(0, spans).map(() => randomBytes(64 * KIB + 16)),
      ),
    ),
  );
  const data = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  try {
    const tenants = range(0, CLIENTS).map((i) => [i, { tenant: `client-${i}`, quota: 64 * MIB }]);
    const tokens = await enrol<string>(data, Object.fromEntries(tenants));
    const { monitor } = await enrol(data, { monitor: { access: 'metrics' } });
    if (bucket) await adoptBucket(data, bucket);
    const { url, stop } = await spawnNode(['--data', data]);
    try {
      const tally = newTally();
      const idle = await residentMegabytes(url, monitor);
      const startedAt = performance.now();
      const deadline = startedAt + durationMs;
      const clients = Object.values(tokens).map(
        (token, i) => new Client(new NodeProvider({ url, token }), packs, tally, i * 2_654_435_761),
      );
      const [memory] = await Promise.all([
        sampleMemory(url, monitor, deadline),
        ...clients.map((client) => client.runUntil(deadline)),
      ]);
      const elapsedMs = performance.now() - startedAt;
      return summarize(storage, tally, elapsedMs, idle, memory);
    } finally {
      await stop('SIGTERM');
    }
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}

async function sampleMemory(url: string, token: string, deadline: number): Promise<number[]> {
  const samples: number[] = [];
  while (performance.now() < deadline) {
    samples.push(await residentMegabytes(url, token));
    await sleep(SAMPLE_EVERY_MS);
  }
  return samples;
}

async function residentMegabytes(url: string, token: string): Promise<number> {
  const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  const bytes = /^process_resident_memory_bytes (\d+)$/m.exec(await response.text())?.[1];
  if (!bytes) throw new Error(`The node's metrics show no memory (HTTP ${response.status}).`);
  return Number(bytes) / 1e6;
}

function summarize(
  storage: string,
  { milliseconds, putBytes, readBytes, errors }: Tally,
  elapsedMs: number,
  idle: number,
  memory: number[],
): Measurements {
  for (const error of new Set(errors)) console.error(`${storage}: ${error}`);
  // The first quarter is the warm-up.
  const quarter = Math.ceil(memory.length / 4);
  const [early, late] = [
    median(memory.slice(quarter, 2 * quarter)),
    median(memory.slice(-quarter)),
  ];
  const requests = sum(Object.values(milliseconds).map(({ length }) => length));
  type Figure = [name: string, value: number, unit: string];
  const figures: Figure[] = [
    ['requests', requests, 'requests'],
    ['errors', errors.length, 'requests'],
    ['request-rate', (1000 * requests) / elapsedMs, '1/s'],
    ['put-speed', megabytesPerSecond(putBytes, elapsedMs), 'MB/s'],
    ['read-speed', megabytesPerSecond(readBytes, elapsedMs), 'MB/s'],
    ...Object.entries(milliseconds)
      .filter(([, times]) => times.length > 0)
      .map(([operation, times]): Figure => [`${operation}-p99`, quantile(times, 0.99), 'ms']),
    ['memory-idle', idle, 'MB'],
    ['memory-second-quarter', early, 'MB'],
    ['memory-last-quarter', late, 'MB'],
    ['memory-peak', Math.max(...memory), 'MB'],
  ];
  const parameters = { storage, clients: CLIENTS };
  return {
    results: figures.map(([name, value, unit]) => ({ name, parameters, value, unit, spread: 0 })),
    ratios: { [`${storage}Errors`]: errors.length, [`${storage}LateVsEarlyMemory`]: late / early },
  };
}
