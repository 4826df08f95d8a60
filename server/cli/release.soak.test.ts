// The real release's command line and nodes, beside today's command line.

import { spawnSync } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installRelease } from '../../web/testing/release.ts';
import type { Strew } from '../testing/cli/strew.ts';
import { describeTree, objectFiles, writeTree } from '../testing/cli/trees.ts';
import { DISKS, strewWith, strewWithFolders } from '../testing/cli/vaults.ts';
import { hashList } from '../testing/frozen/sets.ts';
import { childEnv, spawnNode } from '../testing/node-process.ts';
import { scratchFolder } from '../testing/scratch.ts';

const TOKEN = 'token-of-the-released-nodes';
/** It may first warn of segments, which it takes for records of another vault. */
const REFUSAL =
  /^(strew: warning: .* not sealed by this vault\.\n)*strew: .* has format version 2, which is newer than this Strew can read\. Update Strew\.\n$/;

async function install(): Promise<string> {
  return installRelease(join(await scratchFolder(), 'release'));
}

/** On the same device as `strew`, with the same cache folder. */
function releaseBeside(strew: Strew, bin: string) {
  const env = {
    ...childEnv(),
    STREW_PROVIDERS: 'providers.json',
    XDG_CACHE_HOME: strew.path('cache'),
  };
  const run = (...args: string[]) =>
    spawnSync(process.execPath, [bin, ...args], { cwd: strew.folder, env, encoding: 'utf8' });
  const ok = (...args: string[]): void => {
    const { status, stderr } = run(...args);
    expect(status, stderr).toBe(0);
  };
  return { run, ok };
}

async function expectRestores(strew: Strew, folder: string, target: string): Promise<void> {
  await strew.ok('get', folder, target, '--cache', `cache of ${target}`);
  expect(await describeTree(strew.path(target))).toEqual(await describeTree(strew.path(folder)));
}

test('the release works until the first change, and then refuses the vault and alters nothing', {
  timeout: 600_000,
}, async () => {
  const strew = await strewWithFolders();
  const release = releaseBeside(strew, await install());
  await writeTree(strew.folder, { 'old/a': 300_000, 'late/b': 10, 'new/c': 300_000 });
  release.ok('init', '--keyless');
  release.ok('put', 'old');
  await expectRestores(strew, 'old', 'before');
  await strew.ok('verify');
  release.ok('put', 'late');
  await strew.ok('put', 'new');

  const stored = () => Promise.all(DISKS.map((disk) => hashList(strew.path(disk))));
  const expectRefused = async () => {
    const before = await stored();
    for (const command of [
      'ls',
      'get old x',
      'put late',
      'rm old',
      'verify',
      'repair',
      'gc',
      'gc --accept-loss',
    ]) {
      for (const cache of [[], ['--cache', `fresh ${command}`]]) {
        const { status, stderr } = release.run(...command.split(' '), ...cache);
        expect({ status, stderr }, command).toEqual({
          status: 1,
          stderr: expect.stringMatching(REFUSAL),
        });
      }
    }
    expect(release.run('init', '--keyless').stderr).toMatch('already holds a vault');
    expect(await stored()).toEqual(before);
  };
  await expectRefused();
  await strew.ok('gc', '--now');
  await expectRefused();
  for (const folder of ['old', 'late', 'new'])
    await expectRestores(strew, folder, `${folder} again`);
});

test('released nodes take all that today’s command line writes', async () => {
  const [bin, folder] = [await install(), await scratchFolder()];
  const nodes = [];
  for (const name of 'abcd') {
    const node = await spawnNode(['--data', join(folder, name), '--token', TOKEN], [], bin);
    onTestFinished(async () => void (await node.stop('SIGKILL')));
    nodes.push({ type: 'node', url: node.url, token: TOKEN });
  }
  const strew = await strewWith(nodes.slice(0, 3));
  await writeTree(strew.folder, {
    'kept/a': 3_000_000,
    'kept/b': 0,
    'shared/c': 200_000,
    'gone/d': 1000,
  });
  await strew.ok('probe');
  await strew.ok('init', '--keyless');
  await strew.ok('put', 'kept');
  await strew.ok('put', 'shared', '--scheme', 'caont-rs');
  await strew.ok('put', 'gone');
  await strew.ok('rm', 'gone');
  expect(await strew.json('gc', '--now')).toMatchObject({ deletedPacks: 3 });
  const { url } = await strew.json('link', 'create', 'shared', '--app', 'http://127.0.0.1/');
  await strew.ok('link', 'get', url, 'linked');
  expect(await readFile(strew.path('linked/c'))).toEqual(await readFile(strew.path('shared/c')));
  const expiring = await strew.json('link', 'create', 'shared', '--expires', '1d');
  expect(expiring.notEnforcedBy).toHaveLength(3);
  await strew.ok('link', 'get', expiring.url, 'linked again');

  for (const path of await objectFiles(join(folder, 'a'), 'records')) await rm(path);
  expect(await strew.json('repair')).toMatchObject({ remaining: [] });
  await writeFile(strew.path('new.json'), JSON.stringify({ providers: [nodes[3]] }));
  await strew.ok('add-provider', 'new.json', '--kit', 'kit.json');
  const withKit = strew.with({ STREW_PROVIDERS: 'kit.json' });
  expect(await withKit.json('verify')).toMatchObject({ verdict: 'sound' });
  for (const folder of ['kept', 'shared']) await expectRestores(withKit, folder, `${folder} again`);
});
