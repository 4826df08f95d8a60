import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cp, readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, Strew } from '../testing/cli/strew.ts';
import { writeTree } from '../testing/cli/trees.ts';
import { STREW_BIN } from '../testing/node-process.ts';
import { scratchFolder, scratchServer } from '../testing/scratch.ts';

test('up serves the app and a ready vault, stops on a signal, and keeps its data', async () => {
  const strew = new Strew(await scratchFolder());
  await writeTree(strew.folder, { file: 'kept' });
  const first = strew.start('up', '--port', '0', '--count', '5');
  const url = await first.firstLine();
  expect(await (await fetch(url)).text()).toMatch(/<html/i);
  expect(await strew.json('put', 'file')).toMatchObject({ coding: { k: 3, r: 2 } });
  expect(await first.stop('SIGINT')).toMatchObject({ code: 0, stdout: `${url}\n` });
  await expect(fetch(url)).rejects.toThrow();

  const second = strew.start('up', '--port', '0');
  await second.firstLine();
  expect((await strew.ok('get', 'file', '-', '--cache', 'fresh')).stdout).toBe('kept');
  expect(await strew.fails('init', '--keyless')).toContain('already holds a vault');
  expect(await second.stop('SIGTERM')).toMatchObject({ code: 0 });
});

test('init takes over the try-out vault while it is empty', async () => {
  const strew = new Strew(await scratchFolder());
  await strew.start('up', '--port', '0').firstLine();
  await strew.ok('init', '--keyless', '--k', '2', '--r', '3');
  expect(await strew.json('protection')).toMatchObject({ coding: { k: 2, r: 3 } });
});

test.each(['up', 'provider'])('%s on a busy port says so', async (command) => {
  const { port } = await scratchServer();
  const strew = new Strew(await scratchFolder());
  const line = await strew.fails(command, '--data', 'data', '--port', String(port));
  expect(line).toContain(`Port ${port} is already in use`);
});

test('provider listens on loopback, with the kept token or a given one', async () => {
  const strew = new Strew(await scratchFolder());
  const statusWith = async (url: string, token: string): Promise<number> => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const body = JSON.stringify({ kind: 'roots' });
    return (await fetch(`${url}/v1/list`, { method: 'POST', headers, body })).status;
  };
  const args = ['provider', '--data', 'node', '--port', '0'];
  const first = strew.start(...args);
  const url = await first.firstLine();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const kept = (await readFile(strew.path('node/token'), 'utf8')).trim();
  expect(await statusWith(url, kept)).toBe(200);
  const { code, stdout, stderr } = await first.stop();
  expect(code).toBe(0);
  expect(stderr).toContain(`"url": "${url}"`);
  expect(stdout + stderr).not.toContain(kept);

  const second = await strew
    .with({ STREW_TOKEN: 'given' })
    .start(...args)
    .firstLine();
  expect([await statusWith(second, 'given'), await statusWith(second, kept)]).toEqual([200, 401]);
});

test('before a build, the command says how to make one', async () => {
  const copy = `${await scratchFolder()}/server/bin/strew.cjs`;
  await cp(STREW_BIN, copy);
  expect(spawnSync(process.execPath, [copy], { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('npm run setup'),
  });
});

test.skipIf(process.platform === 'win32')(
  'npm start serves the app until npm is killed',
  async () => {
    const options = ['--data', await scratchFolder(), '--port', '0', '--count', '3'];
    const npm = spawn('npm', ['start', '--silent', '--', ...options], { detached: true });
    // Its own process group, so that a server which outlives it can be ended too.
    onTestFinished(() => void (npm.stdout.closed || process.kill(-npm.pid, 'SIGKILL')));
    const [url] = await once(createInterface(npm.stdout), 'line');
    expect((await fetch(url)).ok).toBe(true);
    npm.kill();
    await eventually(() => expect(npm.stdout.closed).toBe(true));
    await expect(fetch(url)).rejects.toThrow();
  },
);
