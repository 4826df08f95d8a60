import { expect, test, vi } from 'vitest';
import { startRig, store } from '../../testing/rig.ts';
import { Catalog } from './catalog.ts';

test('a zone or a link from a later Strew is refused as such, and the rest of the vault works', async () => {
  const rig = await startRig(3);
  const opened = vi.spyOn(Catalog, 'open');
  await rig.create({ k: 2, r: 1 });
  const catalog = await opened.mock.results[0].value;
  const keys = [`zones/${'0'.repeat(16)}`, `link/${'0'.repeat(32)}`];
  await catalog.commit(
    { values: keys.map((key) => ({ key, value: { version: 2 }, records: [] })) },
    { signal: AbortSignal.timeout(60_000) },
  );

  const vault = await rig.open();
  const newer = { code: 'newer-format' };
  await expect(vault.links.list()).rejects.toMatchObject(newer);
  await expect(store(vault, { a: 'a' }, { scheme: 'caont-rs' })).rejects.toMatchObject(newer);
  expect(await store(vault, { a: 'a' })).toMatchObject({ storedFiles: 1 });
});
