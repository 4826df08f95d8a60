import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { childEnv, STREW_BIN } from '../server/testing/node-process.ts';
import { digest, digestTree, writeTree } from './support/files.ts';
import { expect, test } from './support/test.ts';

const PATIENT = { timeout: 60_000 };

function startWatching(folder: string, kit: string): () => Promise<void> {
  mkdirSync(folder);
  const vault = ['--providers', kit, '--cache', `${folder}-cache`];
  const args = [STREW_BIN, 'sync', folder, '/', '--watch', '--interval', '1', ...vault];
  const child = spawn(process.execPath, args, { env: childEnv(), stdio: 'ignore' });
  const ended = once(child, 'exit');
  return async () => {
    child.kill('SIGTERM');
    await ended;
  };
}

/** Without the sync's own lock. */
function contentsOf(folder: string): Record<string, string> {
  const entries = Object.entries(digestTree(folder));
  return Object.fromEntries(entries.filter(([path]) => !path.startsWith('.strew-')));
}

test('two folders and the page stay alike through sync --watch', async ({
  drive,
  tryOut,
  scratch,
  makeFile,
}) => {
  test.slow();
  const [desk, laptop] = [join(scratch, 'desk'), join(scratch, 'laptop')];
  const stops = [desk, laptop].map((folder) => startWatching(folder, tryOut.kit));
  const expectEverywhere = async (files: Record<string, string>): Promise<void> => {
    const digests = Object.entries(files).map(([name, text]) => [name, digest(text)]);
    await expect(async () => {
      for (const it of [desk, laptop]) expect(contentsOf(it)).toEqual(Object.fromEntries(digests));
      await drive.refresh();
      await expect(drive.names).toHaveText(Object.keys(files).sort(), { timeout: 1000 });
    }).toPass(PATIENT);
  };
  try {
    const kept = { 'a.txt': 'stays', 'b.txt': 'stays too' };
    writeTree(desk, { ...kept, 'plan.txt': 'from the desk' });
    await drive.store(makeFile('page.txt', 'from the page'));
    await expectEverywhere({ ...kept, 'page.txt': 'from the page', 'plan.txt': 'from the desk' });

    // As an editor saves.
    writeTree(scratch, { draft: 'edited on the laptop' });
    renameSync(join(scratch, 'draft'), join(laptop, 'plan.txt'));
    await drive.choose('page.txt', 'Rename');
    await drive.answerName('renamed.txt');
    const edited = { ...kept, 'plan.txt': 'edited on the laptop' };
    await expectEverywhere({ ...edited, 'renamed.txt': 'from the page' });
    await expect(async () => {
      await drive.refresh();
      expect(await drive.digestOf('plan.txt')).toBe(digest(edited['plan.txt']));
    }).toPass(PATIENT);

    rmSync(join(desk, 'renamed.txt'));
    await expectEverywhere(edited);
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
});
