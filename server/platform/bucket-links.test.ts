import { expect, onTestFinished, test } from 'vitest';
import { openLink } from '../../web/engine/index.ts';
import { corsRuleFor } from '../../web/engine/providers/s3/cors.ts';
import { collect, digest, seededBytes, startNodeRig, store } from '../../web/testing/rig.ts';
import { keysIn, setCors } from '../testing/bucket.ts';
import { LACKS_GARAGE, startGarage } from '../testing/garage.ts';
import { scratchProxy, scratchServer } from '../testing/scratch.ts';

const ORIGIN = 'https://drive.example.org';

test.skipIf(LACKS_GARAGE)('buckets serve a link once they are set up as Strew says', async () => {
  const garage = await startGarage();
  onTestFinished(garage.close);
  const buckets = [
    { ...(await garage.createBucket()), prefix: 'strew' },
    await garage.createBucket(),
  ];
  const rig = await startNodeRig(0);
  const vault = await rig.create({ providersFile: { providers: buckets }, k: 2, r: 0 });
  const bytes = seededBytes(200_000);
  await store(vault, { film: bytes });
  const share = async () => vault.links.create(await vault.get('film'), { app: ORIGIN });
  const firstHost = async () => (await vault.links.plan(ORIGIN)).hosts[0];

  const closed = await firstHost();
  expect(closed.address).toBeUndefined();
  expect(closed.advice.paste).toContain(`"arn:aws:s3:::${buckets[0].bucket}/strew/links/*"`);
  await expect(share()).rejects.toThrow('does not serve anonymous reads');

  for (const bucket of buckets) {
    const { url, host } = await garage.publish(bucket);
    const site = await scratchProxy(url, {
      onRequest: ({ headers }) => Object.assign(headers, { host }),
    });
    await vault.links.setPublicUrl(bucket.bucket, `${site.url}/`);
  }
  expect((await firstHost()).advice.paste).toContain(ORIGIN);
  for (const bucket of buckets) await setCors(bucket, [corsRuleFor(ORIGIN)]);
  const open = await firstHost();
  expect(open).toMatchObject({
    address: expect.stringMatching(/\/strew$/),
    advice: { cause: expect.stringContaining('the roots of 2 providers open this vault') },
  });

  const { id, url } = await share();
  const shared = await openLink(rig.platform, url);
  onTestFinished(shared.close);
  expect(digest(await collect(shared.read(shared.entries)))).toBe(digest(bytes));
  await vault.links.revoke(id);
  expect((await keysIn(buckets[0])).filter((key) => key.includes(id))).toEqual([]);
  await expect(openLink(rig.platform, url)).rejects.toMatchObject({ code: 'revoked' });

  // A bucket that is closed again refuses in the same way, but has revoked nothing.
  const second = await share();
  await garage.publish(buckets[0], false);
  await expect(openLink(rig.platform, second.url)).rejects.toMatchObject({
    code: 'too-few-providers',
  });

  // Garage cannot allow anonymous listing, so this stands in for a service that does.
  const listing = await scratchServer(async ({ url: path }, response) => {
    const reply = path.includes('list-type')
      ? undefined
      : await fetch(other + path.replace('/strew', ''));
    response.setHeader('access-control-allow-origin', '*');
    response.end(reply ? Buffer.from(await reply.arrayBuffer()) : '<ListBucketResult/>');
  });
  const other = (await vault.links.plan(ORIGIN)).hosts[1].address;
  await vault.links.setPublicUrl(buckets[0].bucket, listing.url);
  expect(await firstHost()).not.toHaveProperty('address');
  expect((await firstHost()).advice.cause).toContain('Anyone can list this bucket');
});
