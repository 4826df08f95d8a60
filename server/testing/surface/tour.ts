import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { PartlyDone } from '../../cli/failures.ts';
import { createProgram, runProgram } from '../../cli/program.ts';
import { flipBits, writeTree } from '../cli/trees.ts';
import { startTestNodes } from '../nodes.ts';
import { scratchFolder } from '../scratch.ts';

/**
 * Runs the commands with --json, and gives each one's name and result. They run in this process,
 * since starting fifty would take a minute. An argument that starts with "@" is a scratch path.
 */
export async function resultsOfEveryCommand(): Promise<[string, unknown][]> {
  const folder = await scratchFolder();
  const { nodes, configs: providers, close } = await startTestNodes(3);
  onTestFinished(close);
  await writeTree(folder, { 'in/a': 'one', 'disk-1/': '' });
  await writeFile(
    join(folder, 'providers'),
    JSON.stringify({ app: 'http://127.0.0.1:9/', providers }),
  );
  for (const name of Object.keys(process.env)) if (name.startsWith('STREW_')) vi.stubEnv(name, '');
  onTestFinished(() => void vi.unstubAllEnvs());
  const stdout = capture(process.stdout);
  capture(process.stderr);

  const results: [string, unknown][] = [];
  const run = async (command: string, rest = '', signal = new AbortController().signal) => {
    const args = `--json --providers @providers --cache @cache ${command} ${rest}`
      .trim()
      .split(' ');
    await runProgram(
      createProgram(signal),
      args.map((it) => it.replace(/^@/, () => `${folder}/`)),
    ).catch((error) => {
      if (!(error instanceof PartlyDone)) throw error;
    });
    const result = JSON.parse(stdout.splice(0).join(''));
    results.push([command, result]);
    return result;
  };

  await run('probe');
  await run('init', '--keyless --k 2 --r 1');
  await run('kit', '@kit');
  for (const command of ['schemes', 'protection', 'retention', 'pending']) await run(command);
  await run('put', '@in');
  await writeTree(folder, { 'in/a': 'two' });
  await run('put', '@in');
  await run('ls', 'in');
  await run('search', 'a');
  await run('info', 'in');
  await run('info', 'in/a');
  await run('get', 'in @out');
  await run('usage');

  const [, first] = (await run('versions', 'in/a')).versions;
  await run('versions get', `in/a ${first.id} @first`);
  await run('versions restore', `in/a ${first.id}`);
  await run('versions rm', `in/a ${(await run('versions', 'in/a')).versions[1].id}`);
  await run('mkdir', 'd');
  await run('mv', 'd e');
  await run('trash add', 'e');
  await run('trash');
  await run('trash restore', 'e');
  await run('trash add', 'e');
  await run('trash rm', 'e');
  await run('trash empty');

  await run('link check');
  const { url } = await run('link create', 'in');
  await run('link');
  await run('link ls', url);
  await run('link get', `${url} @shared`);
  await run('link revoke', url);
  await run('zone');
  await run('zone export', '@zone');

  await flipBits(nodes[0].data, 'packs');
  await run('verify', '--files');
  await run('repair');
  await run('rm', 'in');
  await run('gc');
  await run('add-provider', '@disk-1 --kit @providers');
  vi.stubEnv('STREW_NEW_PASSPHRASE', 'secret');
  await run('passphrase');

  await run('mirror keygen', '@keys');
  await run('mirror share', '@team --keys @keys');
  await run('mirror', '@in @nas --keys @keys');
  await run('mirror restore', '@nas @back --keys @keys');
  await run('mirror check', '@nas --keys @keys');
  await run('mirror recover', '@nas --keys @keys');
  await run('mirror rekey', '@nas --keys @keys --to @new-keys');

  await run('up', '--data @up --port 0 --count 3', AbortSignal.abort());
  await run('provider', '--data @node --port 0 --log off', AbortSignal.abort());
  await run('provider tenant add', 'ann --data @node');
  await run('provider tenant export', 'ann @export --data @node');
  const { id } = await run('provider token add', '--data @node');
  for (const command of ['tenant', 'token', 'usage', 'reclaim', 'reindex']) {
    await run(`provider ${command}`, '--data @node');
  }
  await run('provider token revoke', `${id} --data @node`);
  await run('provider tenant rm', 'ann --data @node');
  return results;
}

/** What is written to the stream until the test ends. */
function capture(stream: NodeJS.WriteStream): string[] {
  const written: string[] = [];
  const spy = vi.spyOn(stream, 'write').mockImplementation((text, done) => {
    written.push(String(text));
    if (typeof done === 'function') done();
    return true;
  });
  onTestFinished(() => spy.mockRestore());
  return written;
}
