import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { collect } from '../../web/testing/rig.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { blobSource, createVault } from './api.ts';

test('a script reads history, undoes a removal, and erases', async () => {
  const folder = await scratchFolder();
  const providers = ['a', 'b', 'c'].map((name) => ({ type: 'folder', path: join(folder, name) }));
  const vault = await createVault({ providers }, { keyless: true });
  onTestFinished(() => vault.close());
  await vault.upload([blobSource('P/a', new Blob(['text']))]);
  await vault.remove('P');
  expect((await vault.gc()).waiting.until).toBeGreaterThan(Date.now());
  const [{ before, description }] = await vault.history.list({ path: 'P' });
  expect(description).toBe('Removed "P"');
  expect(String(await collect((await vault.history.at(before)).read('P/a')))).toBe('text');
  expect(await vault.history.restore('P', before)).toMatchObject({ path: 'P', failed: [] });

  const { id } = await vault.trash.add('P');
  await vault.trash.empty();
  const [{ before: at }] = await vault.history.list();
  expect(await vault.trash.list({ at })).toMatchObject([{ id }]);
  expect(await vault.trash.restore(id, { at })).toBe('P');
  await vault.remove('P');
  expect((await vault.gc({ now: true })).waiting).toBeNull();
  await expect(vault.history.at(at)).rejects.toMatchObject({ code: 'not-found' });
});
