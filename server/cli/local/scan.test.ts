import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/scratch.ts';
import { scanFolder } from './scan.ts';

const { signal } = new AbortController();

async function folderWith(files) {
  const top = await scratchFolder();
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(top, path)), { recursive: true });
    await writeFile(join(top, path), content);
  }
  return top;
}

const filesOf = ({ sources }) =>
  sources.flatMap(({ type, path }) => (type === 'file' && !path.endsWith('ignore') ? path : []));

test('patterns apply as in git: the command line first, then the nearest ignore file', async () => {
  const top = await folderWith({
    '.strewignore': '\ufeff*.log\r\n# a comment\r\nbuild*/\r\n/top-only\r\n',
    'sub/.strewignore': Buffer.from('\ufeff!keep.log\r\n!build*/\r\n!*.tmp\r\n', 'utf16le'),
    ...Object.fromEntries(
      [
        ...['...', 'a.log', 'A.LOG', 'build/x', 'builder', 'top-only', 'typed'],
        ...['b.log', 'b.tmp', 'build[1]/x', 'build[1]/x.log', 'keep.log', 'top-only', 'typed'].map(
          (it) => `sub/${it}`,
        ),
      ].map((it) => [it, '']),
    ),
  });
  const scan = await scanFolder(top, 'v', signal, { exclude: ['*.tmp', './typed'] });
  expect(filesOf(scan)).toEqual([
    'v/sub/build[1]/x',
    'v/sub/keep.log',
    'v/sub/top-only',
    'v/sub/typed',
    'v/...',
    'v/A.LOG',
    'v/builder',
  ]);
  expect(scan.excluded.sort()).toEqual([
    'v/a.log',
    'v/build',
    'v/sub/b.log',
    'v/sub/b.tmp',
    'v/sub/build[1]/x.log',
    'v/top-only',
    'v/typed',
  ]);
  expect(scan).toMatchObject({ skipped: [], notes: [] });
});

test('the vault’s own folders are left out with a word, by whatever path they are known', async () => {
  const top = await folderWith({ 'disks/one/pack': '', 'disks/notes': '' });
  const alias = join(await scratchFolder(), 'alias');
  await symlink(join(top, 'disks/one'), alias, 'junction');
  const scan = await scanFolder(top, '', signal, { ownFolders: [alias, join(top, 'absent')] });
  expect(filesOf(scan)).toEqual(['disks/notes']);
  expect(scan.excluded).toEqual(['disks/one']);
  expect(scan.notes).toEqual([expect.stringContaining('own data or cache')]);
});
