import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { openVault } from '../../web/engine/index.ts';
import { MemoryCache } from '../platform/memory-cache.ts';
import { createNodePlatform } from '../platform/node-platform.ts';
import { objectFiles, writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';
import { startTestNodes } from '../testing/nodes.ts';
import { forwardTo } from '../testing/proxy.ts';

const MOST_REQUESTS = 50;

test('a small put from a warm cache takes at most 50 requests over six nodes', async () => {
  const { nodes, configs, close } = await startTestNodes(6);
  onTestFinished(close);
  const requests: string[][] = configs.map(() => []);
  const proxied = configs.map(async (config, i) => {
    const onRequest = ({ method, url }) => requests[i].push(`${method} ${url}`);
    const server = createServer(forwardTo(config.url, { onRequest }));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => server.close().closeAllConnections());
    return { ...config, url: `http://127.0.0.1:${server.address().port}` };
  });
  const strew = await strewWith(await Promise.all(proxied));
  await strew.ok('init', '--keyless');
  const put = async (path, content) => {
    await writeTree(strew.folder, { note: content });
    for (const it of requests) it.length = 0;
    expect(await strew.json('put', 'note', path)).toMatchObject({ files: 1, survives: 2 });
    expect(requests.flat().length, requests.join('\n')).toBeLessThanOrEqual(MOST_REQUESTS);
  };

  await put('first', 1000);
  await put('second', 1000);
  await put('second', 1000);

  const platform = await createNodePlatform(async () => new MemoryCache());
  const other = await openVault(platform, { providers: configs }, { tuning: { tailRecords: 1 } });
  await other.makeFolder('folder');
  await other.close();
  const records = await objectFiles(nodes[0].data, 'records');
  expect(records.filter((path) => /f[0-9a-f]{63}$/.test(path))).toHaveLength(1);
  await strew.stored();
  await put('folder/third', 1000);
  await put('second', 1000);
});
