import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { openLink } from '../engine/index.ts';
import { NODE_HEADER } from '../engine/providers/node-protocol.ts';
import { createCoder } from '../engine/transfer/coder.ts';
import { subsets } from '../engine/util/lists.ts';
import { testCore } from './core.ts';
import { contentsOf } from './drive.ts';
import { collect } from './rig.ts';

export const APP = 'http://127.0.0.1:7400/';

/** Lets strangers read the links that a memory world holds, as a node does. */
export async function serveLinks(world) {
  const server = createServer(({ url, headers }, response) => {
    const [, provider, ...name] = url.split('/');
    const bytes = world.objectsAt(provider).get(name.join('/'));
    response.setHeader(NODE_HEADER, '1').setHeader('access-control-allow-origin', '*');
    if (world.down.has(provider)) return response.writeHead(403).end();
    if (!bytes) return response.writeHead(404).end('{"error":"no-such-object"}');
    const [first, last] = headers.range.match(/\d+/g).map(Number);
    const part = bytes.subarray(first, last + 1);
    const range = `bytes ${first}-${first + part.length - 1}/${bytes.length}`;
    response.writeHead(206, { 'content-range': range, 'content-length': part.length }).end(part);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  world.publicOrigin = `http://127.0.0.1:${server.address().port}`;
}

/** Every version of every file, in the trash too, and what every live link gives a stranger. */
export async function readEverything(vault) {
  const links = {};
  for (const { url } of await vault.links.list()) if (url) links[url] = await readLink(url);
  return { files: await contentsOf(vault), trash: await contentsOf(vault, '.'), links };
}

/** Of a link to one file. */
export async function readLink(url) {
  const core = Promise.resolve(await testCore());
  const platform = { workerCount: 1, startWorker: () => ({ coder: createCoder(core), stop() {} }) };
  const shared = await openLink(platform, url);
  try {
    return String(await collect(shared.read(shared.entries)));
  } finally {
    shared.close();
  }
}

/** For each way to lose so many more providers: what a new device then reads, or why it cannot. */
export async function* afterLosing(world, file, losses, read = readEverything) {
  const down = world.down;
  const names = file.providers.map(({ name }) => name).filter((name) => !down.has(name));
  for (const subset of subsets(names.length, losses)) {
    const lost = subset.map((index) => names[index]);
    world.down = new Set([...down, ...lost]);
    const outcome = await world
      .open(file)
      .then((vault) => read(vault).finally(() => vault.close()))
      .then(
        (contents) => ({ lost, contents }),
        (error) => ({ lost, error }),
      );
    world.down = down;
    yield outcome;
  }
}

/** Flips a bit in the last byte of an object, and leaves copies of the world as they are. */
export function damage(world, provider, name) {
  const bytes = world.objectsAt(provider).get(name).slice();
  bytes[bytes.length - 1] ^= 1;
  world.objectsAt(provider).set(name, bytes);
}
