import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { S3Provider } from '../../../web/engine/providers/s3/provider.ts';
import { TrackedProvider } from '../../../web/engine/providers/tracked.ts';
import { MIB } from '../../../web/engine/util/bytes.ts';
import { keysIn } from '../../testing/bucket.ts';
import { LACKS_GARAGE } from '../../testing/garage.ts';
import { randomPack, storedFiles, withFlippedBit } from '../../testing/objects.ts';
import { scratchProxy } from '../../testing/scratch.ts';
import { garageBuckets } from '../../testing/scratch-bucket.ts';
import { clientOf, post, sharedNode, WHOLE } from '../../testing/shared-node.ts';
import { NodeLog } from '../http/log.ts';

const newBucket = garageBuckets();

describe.skipIf(LACKS_GARAGE)('a node on a bucket', () => {
  test('sends the bucket nothing until all of a pack has passed its check', async () => {
    const bucket = await newBucket();
    const proxy = await scratchProxy(bucket.endpoint);
    const { node, data } = await sharedNode({}, { bucket: { ...bucket, endpoint: proxy.url } });
    const { name, bytes } = await randomPack([MIB, 2 * MIB]);
    proxy.requests.length = 0;
    await expect(
      clientOf(node).provider.put(name, withFlippedBit(bytes, bytes.length - 1)),
    ).rejects.toMatchObject({ fault: 'corrupt' });
    expect(proxy.requests).toEqual([]);
    expect(await storedFiles(data)).toEqual([]);
  });

  test("keeps a tenant's objects where an s3 provider can read them without the node", async () => {
    const bucket = { ...(await newBucket()), prefix: 'node-1' };
    const { data, alice } = await sharedNode({ alice: { tenant: 'alice' } }, { bucket });
    const { name, bytes } = await randomPack([100]);
    await alice.provider.put(name, bytes);
    expect(await keysIn(bucket)).toEqual([`node-1/tenants/alice/${name}`]);
    const direct = new S3Provider({ ...bucket, prefix: 'node-1/tenants/alice' });
    expect(await direct.get(name, WHOLE)).toEqual(bytes);
    expect(await readdir(join(data, 'tenants/alice'))).not.toContain('packs');
  });

  test('remembers its bucket, and refuses storage on which its objects would seem lost', async () => {
    const bucket = await newBucket();
    const { name, bytes } = await randomPack([100]);
    const { data, node } = await sharedNode({}, { bucket });
    await clientOf(node).provider.put(name, bytes);
    const restarted = await sharedNode({}, { data });
    expect(await clientOf(restarted.node).provider.get(name, WHOLE)).toEqual(bytes);

    const start = (changes) => sharedNode({}, { data, bucket: { ...bucket, ...changes } });
    await expect(start({ prefix: 'typo' })).rejects.toThrow('This node keeps its objects in');
    await expect(start({ secretAccessKey: 'x' })).rejects.toThrow('the access key was refused');
    expect((await stat(join(data, 'bucket.json'))).mode & 0o777).toBe(0o600);

    const onDisk = await sharedNode({ alice: { tenant: 'alice' } });
    await onDisk.alice.provider.put(name, bytes);
    await expect(sharedNode({}, { data: onDisk.data, bucket })).rejects.toThrow('holds objects');
  });

  test('is unknown, not empty, while its bucket fails, and logs why without secrets', async () => {
    const bucket = await newBucket();
    let isDown = false;
    const proxy = await scratchProxy(bucket.endpoint, { drops: () => isDown });
    let logged = '';
    const log = new NodeLog('requests', { write: (line) => (logged += line) });
    const { node } = await sharedNode({}, { bucket: { ...bucket, endpoint: proxy.url }, log });
    const { provider } = clientOf(node);
    const { name, bytes } = await randomPack([100]);
    isDown = true;
    for (const request of [
      () => provider.get(name, WHOLE),
      () => provider.list('packs', undefined),
      () => provider.delete(name),
      () => provider.put(name, bytes),
    ]) {
      await expect(request()).rejects.toMatchObject({ fault: 'transient', status: 502 });
    }
    expect((await fetch(`${node.url}/health`)).status).toBe(502);
    expect(logged).toContain('"cause":"not reachable"');
    for (const secret of [bucket.accessKeyId, bucket.secretAccessKey, 'Signature']) {
      expect(logged).not.toContain(secret);
    }
    isDown = false;
    await provider.put(name, bytes);
  });

  test('loses no put to a bucket that is busy, or to a body that changes on its way', async () => {
    const bucket = await newBucket();
    let puts = 0;
    const proxy = await scratchProxy(bucket.endpoint, {
      intercept({ method }, response) {
        if (method !== 'PUT' || ++puts > 2) return false;
        response.writeHead(503).end();
        return true;
      },
      corrupts: ({ method }) => method === 'PUT' && puts === 3,
    });
    const { node } = await sharedNode({}, { bucket: { ...bucket, endpoint: proxy.url } });
    const { provider } = clientOf(node);
    const { name, bytes } = await randomPack([100]);
    const { signal } = new AbortController();
    await new TrackedProvider(provider, 'node', { signal }).put(name, bytes);
    expect(puts).toBe(4);
    expect(await provider.get(name, WHOLE)).toEqual(bytes);
  });

  test('says so when its bucket is full, and gives pages of the size asked for', async () => {
    const { node } = await sharedNode({}, { bucket: await newBucket({ maxBytes: MIB }) });
    const { provider } = clientOf(node);
    const kept = [await randomPack([100]), await randomPack([100])];
    for (const { name, bytes } of kept) await provider.put(name, bytes);
    const { name, bytes } = await randomPack([MIB]);
    await expect(provider.put(name, bytes)).rejects.toThrow('the bucket takes no more');
    const [first] = kept.map((pack) => pack.name).sort();
    const page = await post(node, '/v1/list', { kind: 'packs', limit: 1 });
    expect(await page.json()).toEqual({ names: [first], more: true });
  });
});
