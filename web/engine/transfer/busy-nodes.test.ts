import { expect, test } from 'vitest';
import { scratchProxy } from '../../../server/testing/scratch.ts';
import {
  digest,
  fetchFile,
  seededBytes,
  startNodeRig,
  startRig,
  store,
} from '../../testing/rig.ts';
import { sleep } from '../util/async.ts';
import { MIB } from '../util/bytes.ts';

const BYTES = seededBytes(MIB);

/** The rig's providers file, with the first nodes behind proxies that may answer in their place. */
async function behindProxies(rig, count, intercept) {
  const providers = await Promise.all(
    rig.file.providers.map(async (config, i) =>
      i < count ? { ...config, url: (await scratchProxy(config.url, { intercept })).url } : config,
    ),
  );
  return { providers };
}

test.each([
  [503, {}, 'any request'],
  [429, { 'retry-after': '1' }, 'puts'],
])('two nodes that answer %i %j to %s cost no protection', async (status, headers, refused) => {
  const rig = await startNodeRig();
  await rig.create();
  let busyUntil: number | undefined;
  const providersFile = await behindProxies(rig, 2, (request, response) => {
    if (refused === 'puts' && request.method !== 'PUT') return false;
    busyUntil ??= performance.now() + (refused === 'puts' ? 1500 : 3000);
    if (performance.now() > busyUntil) return false;
    request.resume().on('end', () => response.writeHead(status, headers).end());
    return true;
  });
  expect((await store(await rig.open({ providersFile }), { file: BYTES })).survives).toBe(2);
  const other = await rig.open();
  expect((await other.verify()).verdict).toBe('sound');
  await rig.stop(4, 5);
  expect(digest(await fetchFile(other, 'file'))).toBe(digest(BYTES));
});

test('verify reports a node that trickles its packs as too slow, and does not try them all', async () => {
  const rig = await startRig();
  const vault = await rig.create({ tuning: { stripeBytes: 64 * 1024 } });
  await store(vault, { file: BYTES });
  const [slow] = rig.providers;
  const get = slow.get.bind(slow);
  let trickles = 0;
  slow.get = async (name, range, options) => {
    if (!name.startsWith('packs/')) return get(name, range, options);
    trickles += 1;
    for (let bytes = 1; ; bytes++) {
      options.onProgress(bytes);
      await sleep(100, options.signal);
    }
  };
  const report = await (await rig.open({ stallMs: 1000 })).verify();
  expect(report.providers.filter(({ verdict }) => verdict !== 'sound')).toMatchObject([
    { verdict: 'unknown', cause: 'it is too slow' },
  ]);
  expect(trickles).toBeLessThan(report.stripes / 2);
});
