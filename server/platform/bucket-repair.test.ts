import { expect, test } from 'vitest';
import { connectOverHttp } from '../../web/engine/platform.ts';
import { digest, fetchFile, seededBytes, startNodeRig, store } from '../../web/testing/rig.ts';
import { LACKS_GARAGE } from '../testing/garage.ts';
import { garageBuckets } from '../testing/scratch-bucket.ts';

const createBucket = garageBuckets();

test.skipIf(LACKS_GARAGE)('verify, repair and gc work on buckets beside nodes', async () => {
  const rig = await startNodeRig(2);
  const buckets = [await createBucket(), await createBucket()];
  const providersFile = { providers: [...rig.file.providers, ...buckets] };
  const vault = await rig.create({ providersFile, k: 2, r: 2 });
  const bytes = seededBytes(300_000);
  await store(vault, { file: bytes });
  const [wiped, damaged] = buckets.map((config) => connectOverHttp(config));
  for (const kind of ['roots', 'records', 'packs'] as const) {
    for (const name of (await wiped.list(kind)).names) await wiped.delete(name);
  }
  const [name] = (await damaged.list('packs')).names;
  const pack = await damaged.get(name, { offset: 0, length: 1e6 });
  pack[pack.length - 1] ^= 1;
  await damaged.put(name, pack);

  // On a device that shares no findings, so that the repair has to find the altered byte by itself.
  const { providers } = await (await rig.open({ providersFile, fromCopies: true })).verify();
  expect(providers.map(({ verdict }) => verdict)).toEqual(['sound', 'sound', 'damaged', 'damaged']);
  expect(await vault.repair({ refill: true })).toMatchObject({
    repaired: { roots: 1, packs: 2 },
    remaining: [],
  });
  const onlyBuckets = await rig.open({ providersFile: { providers: buckets } });
  expect(digest(await fetchFile(onlyBuckets, 'file'))).toBe(digest(bytes));

  await vault.remove(await vault.get('file'));
  expect(await vault.gc({ now: true })).toMatchObject({ deletedPacks: 4, left: [] });
  for (const bucket of [wiped, damaged]) expect((await bucket.list('packs')).names).toEqual([]);
});
