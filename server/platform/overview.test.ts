import { expect, onTestFinished, test, vi } from 'vitest';
import { ProviderError } from '../../web/engine/errors.ts';
import { NodeProvider, overviewOf, S3Provider } from '../../web/engine/providers/index.ts';
import { FolderStore } from '../node/storage/folder-store.ts';
import { LACKS_GARAGE } from '../testing/garage.ts';
import { startTestNodes } from '../testing/nodes.ts';
import { randomObject, randomPack } from '../testing/objects.ts';
import { garageBuckets } from '../testing/scratch-bucket.ts';

const garageBucket = garageBuckets();

async function fill(provider) {
  const [root, record] = [await randomObject('roots', 10), await randomObject('records', 10)];
  for (const { name, bytes } of [root, record, await randomPack([100])]) {
    await provider.put(name, bytes);
  }
  return { roots: { names: [root.name], more: false }, record: record.name };
}

async function node() {
  const { configs, close } = await startTestNodes(1);
  onTestFinished(close);
  return new NodeProvider(configs[0]);
}

test('a node repeats a steady listing that missed both a record and its snapshot', async () => {
  const provider = await node();
  const { roots, record } = await fill(provider);
  const missed = { names: [], more: false };
  const list = vi.spyOn(FolderStore.prototype, 'list');
  onTestFinished(() => list.mockRestore());

  list.mockResolvedValueOnce(roots).mockResolvedValueOnce(missed);
  expect(await provider.overview(false)).toEqual({
    roots,
    records: { names: [], isSteady: false },
  });

  list.mockResolvedValueOnce(roots).mockResolvedValueOnce(missed);
  expect(await provider.overview(true)).toEqual({
    roots,
    records: { names: [record], isSteady: true },
  });
});

test('a store gives its roots alone if its records waver, fail or take several pages', async () => {
  const roots = { names: ['roots/a'], more: false };
  let listings = 0;
  for (const listRecords of [
    async () => ({ names: [`records/${listings++}`], more: false }),
    async () => ({ names: ['records/a'], more: true }),
    () => Promise.reject(new ProviderError('permanent', 'its folder cannot be read')),
  ]) {
    const firstPage = async (kind) => (kind === 'roots' ? roots : listRecords());
    expect(await overviewOf(firstPage, true)).toEqual({ roots });
  }
});

test('a node that ignores the wish for records is not taken to have none', async () => {
  const provider = await node();
  const { roots } = await fill(provider);
  const send = globalThis.fetch;
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation((url, init) => {
    const { records: _, ...query } = JSON.parse(init.body as string);
    return send(url, { ...init, body: JSON.stringify(query) });
  });
  onTestFinished(() => spy.mockRestore());
  expect(await provider.overview(true)).toEqual({ roots });
});

test('a bucket lists roots and records together, and never calls that steady', async ({ skip }) => {
  skip(LACKS_GARAGE);
  const provider = new S3Provider(await garageBucket());
  const { roots, record } = await fill(provider);
  expect(await provider.overview(true)).toEqual({
    roots,
    records: { names: [record], isSteady: false },
  });
});
