import { execFileSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { digest } from '../../web/testing/rig.ts';
import { hashFile, objectFiles, writeTree } from '../testing/cli/trees.ts';
import { vaultOnFolders } from '../testing/cli/vaults.ts';

async function replaceWithPipe(path: string): Promise<void> {
  await rm(path);
  execFileSync('mkfifo', [path]);
}

describe.skipIf(process.platform === 'win32')('folders whose reads never return', () => {
  test('do not keep a command from ending, by itself or on a signal', async () => {
    const strew = await vaultOnFolders();
    await writeTree(strew.folder, { file: 1_000_000 });
    await strew.ok('put', 'file');

    for (const pack of await objectFiles(strew.path('disk-1'), 'packs'))
      await replaceWithPipe(pack);
    const verified = await strew.run('verify');
    expect(verified.code).toBe(1);
    expect(verified.stdout).toMatch(/disk-1.* unknown .*named pipe/);

    // Every call reads this file first, so the whole folder hangs as a dead mount does.
    for (const disk of ['disk-1', 'disk-2']) {
      await replaceWithPipe(strew.path(disk, 'strew-store.json'));
    }
    const [reading, interrupted] = [strew.start('get', 'file', '-'), strew.start('ls')];
    await interrupted.firstLine();
    await interrupted.stop('SIGTERM');
    expect(interrupted.child.signalCode).toBe('SIGTERM');

    const { code, bytes, stderr } = await reading.ended;
    expect(digest(bytes)).toBe(await hashFile(strew.path('file')));
    expect(stderr).toMatch(/Done without .*disk-1.*disk-2/);
    if ('execve' in process) expect(code).toBe(0);
    else expect(stderr).toContain('The command succeeded, but a disk still hangs');
  });
});
