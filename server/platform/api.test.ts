import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import * as inPage from '../../web/platform/api.ts';
import { collect } from '../../web/testing/rig.ts';
import { writeExampleProject } from '../testing/api-project.ts';
import { startTestNodes } from '../testing/nodes.ts';
import { scratchFolder } from '../testing/scratch.ts';
import * as api from './api.ts';

const TYPED_USE = `
import { blobSource, type Entry, openVault, StrewError } from 'strew/engine';
export type {
  Abortable, ClashOptions, CreateOptions, ErrorCode, FileEntry, Files, FileSource, FolderEntry,
  FolderSource, Link, OpenLinkOptions, OpenOptions, ProviderConfig, Providers, ProvidersFile,
  ReadOptions, Retention, Source, TrashItem, UploadOptions, UploadReport, Vault, Version,
} from 'strew/engine';
const vault = await openVault('{}');
const entries: Entry[] = await vault.list();
await vault.upload([blobSource('a', new Blob())], { onClash: 'skip' });
export const found = [entries, new StrewError('invalid', '').code];
// @ts-expect-error
await vault.move('a', 'b', { onClash: 'overwrite' });
`;

const text = (path, content) => api.blobSource(path, new Blob([content]), 5);

test('the example of the manual runs on the built package, and the types stand alone', async () => {
  const cwd = await scratchFolder();
  await writeExampleProject(cwd, 'example.js');
  await writeFile(join(cwd, 'plan.txt'), 'The final plan');
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd });
  expect((await node('example.js')).stdout).toBe(
    'It survives the loss of 1 provider.\nfolder archive\nfolder archive/notes\nfile archive/notes/plan.txt\n',
  );
  expect(await readFile(join(cwd, 'current.txt'), 'utf8')).toBe('The final plan');
  expect(await readFile(join(cwd, 'draft.txt'), 'utf8')).toBe('A first draft');

  await writeFile(join(cwd, 'use.ts'), TYPED_USE);
  const tsc = 'node_modules/strew/node_modules/typescript/bin/tsc';
  const checked = await node(tsc, '--strict', '--noEmit', '--module', 'nodenext', 'use.ts').catch(
    (it) => it,
  );
  expect(checked).toMatchObject({ stdout: '', stderr: '' });
});

test('every promised name works, and no other shows', async () => {
  const names = [
    'StrewError',
    'blobSource',
    'createVault',
    'editProvider',
    'openLink',
    'openVault',
  ];
  expect([Object.keys(api).sort(), Object.keys(inPage).sort()]).toEqual([names, names]);
  const { configs: providers, close } = await startTestNodes(3);
  onTestFinished(close);
  await expect(api.createVault({ providers }, { passphrase: undefined })).rejects.toThrow(
    'keyless',
  );
  await expect(api.openVault({ providers: [{ type: 'node' }] })).rejects.toBeInstanceOf(
    api.StrewError,
  );
  const inFile = { type: 'folder', path: join(fileURLToPath(import.meta.url), 'disk') };
  await expect(api.createVault({ providers: [inFile] }, { passphrase: 'a' })).rejects.toMatchObject(
    { code: 'failed' },
  );
  const created = await api.createVault({ providers }, { keyless: true, k: 2, r: 1 });
  await created.close();
  const vault = await api.openVault(created.recoveryKit(), { cache: await scratchFolder() });
  onTestFinished(() => vault.close());

  await expect(vault.upload([{ ...text('a', 'x'), size: 1.5 }])).rejects.toThrow('Source 0');
  await expect(vault.upload([text('a', 'x')], { k: 3 })).rejects.toThrow('Add "r: 0"');
  for (const content of ['one', 'two']) await vault.upload([text('d/f', content)]);
  const progress = [];
  const options = { onClash: 'keep-both', onProgress: (it) => progress.push(it) };
  expect(await vault.upload([text('d/f', 'three'), text('..', '')], options)).toEqual({
    paths: ['d/f (2)'],
    bytes: 5,
    survives: 1,
    failed: [{ path: '..', cause: expect.any(String) }],
    notCurrent: [],
  });
  expect(progress.at(-1)).toEqual({ doneBytes: 5, totalBytes: 5 });
  const file = { type: 'file', name: 'f', path: 'd/f', size: 3, modified: 5 };
  expect([await vault.find('/d/f'), (await vault.list('d'))[0]]).toEqual([file, file]);
  expect((await vault.search('F', { limit: 1 }).next()).value).toEqual(file);
  await expect(collect(vault.read('d'))).rejects.toThrow('is a folder');

  await vault.versions.restore('d/f', (await vault.versions.list('d/f'))[1].id);
  await vault.versions.remove('d/f', (await vault.versions.list('d/f'))[1].id);
  expect(await vault.versions.list('d/f')).toHaveLength(1);
  expect(await vault.move('d/f (2)', 'd/f', { onClash: 'skip' })).toBeUndefined();
  await vault.compression.set(false);
  expect(await vault.compression.get()).toBe(false);
  await vault.retention.set({ trashDays: null });
  const item = await vault.trash.add('d/f');
  expect(await vault.trash.list()).toEqual([{ ...item, path: 'd/f', expires: null }]);
  await vault.makeFolder('d/f');
  expect(await vault.trash.restore(item.id, { onClash: 'keep-both' })).toBe('d/f (3)');

  await expect(vault.links.create('d')).rejects.toMatchObject({ code: 'invalid' });
  const expires = new Date(new Date().getFullYear() + 2, 0);
  const link = await vault.links.create(['d'], { app: 'http://127.0.0.1:7400/', expires });
  expect(link.expires).toBe(expires.getTime());
  expect(await vault.links.list()).toEqual([link]);
  const shared = await api.openLink(link.url);
  onTestFinished(() => shared.close());
  expect((await shared.list()).map(({ path }) => path)).toEqual(['f', 'f (2)', 'f (3)']);
  expect(String(await collect(shared.read('f (3)', { range: { offset: 1, length: 2 } })))).toBe(
    'ne',
  );
  expect(await vault.links.revoke(link.id)).toEqual({ mayStillOpen: false });

  await vault.trash.remove((await vault.trash.add('d/f (2)')).id);
  await vault.trash.add('d/f (3)');
  await vault.trash.empty();
  await vault.remove('d/f');
  expect([await vault.list('d'), await vault.trash.list()]).toEqual([[], []]);
  expect((await vault.gc({ now: true })).freedBytes).toBeGreaterThan(0);
  expect(await vault.repair()).toEqual({ remaining: [] });
  expect(await vault.verify()).toEqual({ verdict: 'sound', survives: 1 });
});
