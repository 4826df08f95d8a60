import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { strewWith } from '../testing/cli/vaults.ts';
import { startTestNodes } from '../testing/nodes.ts';

/** Three nodes behind proxies, whose requests `gate.pass` may hold up. */
async function gatedNodes() {
  const { configs, close } = await startTestNodes(3);
  onTestFinished(close);
  const gate = { pass: async (_incoming): Promise<unknown> => undefined };
  const providers = [];
  for (const config of configs) {
    const proxy = createServer(async (incoming, reply) => {
      await gate.pass(incoming);
      const { method, headers, url } = incoming;
      const outgoing = request(config.url + url, { method, headers }, (answer) =>
        answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(outgoing.on('error', () => reply.destroy()));
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close().closeAllConnections());
    providers.push({ ...config, url: `http://127.0.0.1:${proxy.address().port}` });
  }
  /** Resolves at the first request that matches. It and all later ones then wait for `release`. */
  const holdFrom = (matches): Promise<{ release(): void }> =>
    new Promise((reached) => {
      gate.pass = async (incoming) => {
        if (!matches(incoming)) return;
        const held = new Promise<void>((release) => reached({ release }));
        gate.pass = () => held;
        await held;
      };
    });
  const open = () => {
    gate.pass = async () => {};
  };
  return { strew: await strewWith(providers), holdFrom, open };
}

const isRootPut = ({ method, headers }) =>
  method === 'PUT' && headers['strew-name'].startsWith('roots/');

test('an init that was killed is finished by the same command', async () => {
  const { strew, holdFrom, open } = await gatedNodes();
  const init = ['init', '--keyless', '--kit', 'kit.json'];
  let roots = 0;
  const reached = holdFrom((incoming) => isRootPut(incoming) && ++roots === 3);
  const running = strew.start(...init);
  await reached;
  await running.stop('SIGKILL');
  open();
  const { vault } = await strew.json(...init);
  expect(JSON.parse(await readFile(strew.path('kit.json'), 'utf8')).vault).toBe(vault);
  await strew.ok('verify');
  expect(await strew.fails('init', '--keyless')).toContain('already holds a vault');
});

test('Ctrl-C during a change of passphrase says which one holds', async () => {
  const { strew, holdFrom, open } = await gatedNodes();
  await strew.ok('init', '--keyless');
  const interrupt = async (isStuck: boolean) => {
    const reached = holdFrom(isRootPut);
    const running = strew.with({ STREW_NEW_PASSPHRASE: 'secret' }).start('passphrase');
    const { release } = await reached;
    const ended = running.stop('SIGINT');
    if (!isStuck) release();
    return ended.finally(open);
  };
  expect(await interrupt(true)).toMatchObject({
    code: 130,
    stderr: expect.stringContaining('The vault opens without a passphrase, and may also open'),
  });
  expect(await interrupt(false)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('The vault has its new passphrase'),
  });
  expect(await strew.fails('ls')).toContain('needs its passphrase');
});
