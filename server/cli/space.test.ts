import { createServer, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { MIB } from '../../web/engine/util/bytes.ts';
import { digest } from '../../web/testing/rig.ts';
import { eventually } from '../testing/cli/strew.ts';
import { hashFile, objectFiles, writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';
import { startTestNodes } from '../testing/nodes.ts';

/** At k = 2, a stripe holds nearly 8 MiB, and each of its packs about 4. */
const STRIPE_BYTES = 8 * MIB;
const LEAST_PACK_BYTES = MIB;

/** A loopback proxy before a node. It counts the bytes of packs, and lets `records` more through. */
async function meter(config) {
  const gauge = { packBytes: 0, records: Number.POSITIVE_INFINITY };
  const server = createServer((incoming, outgoing) => {
    const bytes = Number(incoming.headers['content-length'] ?? 0);
    if (bytes > LEAST_PACK_BYTES) gauge.packBytes += bytes;
    else if (incoming.method === 'PUT' && gauge.records-- <= 0) return;
    const { method, headers, url } = incoming;
    const onward = request(config.url + url, { method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { gauge, config: { ...config, url: `http://127.0.0.1:${server.address().port}` } };
}

test('put resumes after kill -9 at 60%, and gc frees what rm and a discarded upload leave', async () => {
  const { nodes, configs, close } = await startTestNodes(3);
  onTestFinished(close);
  const meters = await Promise.all(configs.map(meter));
  const strew = await strewWith(meters.map(({ config }) => config));
  const allow = (records) => {
    for (const { gauge } of meters) Object.assign(gauge, { packBytes: 0, records });
  };
  await strew.ok('init', '--keyless', '--k', '2', '--r', '1');
  await writeTree(strew.folder, { big: 4.5 * STRIPE_BYTES, other: 3.5 * STRIPE_BYTES });
  const killAfter = async (stripes, source, path) => {
    allow(stripes);
    const put = strew.start('put', source, path);
    // It notes one stripe at a time, so the note that is held back follows those that are committed.
    await eventually(() => expect(meters.every(({ gauge }) => gauge.records < 0)).toBe(true));
    await put.stop('SIGKILL');
    allow(Number.POSITIVE_INFINITY);
  };

  await killAfter(3, 'big', 'dir/big');
  const resumed = await strew.json('put', 'big', 'dir/big', '--cache', 'elsewhere');
  expect([Math.round(resumed.reusedBytes / STRIPE_BYTES), resumed.survives]).toEqual([3, 1]);
  for (const { gauge } of meters) expect(gauge.packBytes).toBeLessThan(0.81 * STRIPE_BYTES);
  expect(digest((await strew.ok('get', 'dir/big', '-')).bytes)).toBe(
    await hashFile(strew.path('big')),
  );

  await killAfter(1, 'other', 'copy');
  const { stdout } = await strew.ok('pending');
  expect(stdout).toMatch(/^[0-9a-f]{8} {2}8\.\d+ MB of 29\.4 MB {2}"copy"\n$/);
  expect((await strew.json('pending', '--discard', stdout.slice(0, 8))).discarded).toMatchObject({
    id: expect.stringContaining(stdout.slice(0, 8)),
    paths: ['copy'],
    updated: expect.stringMatching(/^\d{4}-.*Z$/),
    coding: { scheme: 'aes-rs' },
    totalFiles: 1,
    totalBytes: 3.5 * STRIPE_BYTES,
    doneBytes: expect.closeTo(STRIPE_BYTES, -6),
  });
  await strew.ok('rm', 'dir');
  expect((await strew.ok('gc', '--now')).stdout).toMatch(
    /^Freed [\d.]+ MB at the providers: deleted \d+ packs/,
  );
  for (const { data } of nodes) expect(await objectFiles(data, 'packs')).toEqual([]);
}, 180_000);
