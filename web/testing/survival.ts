import { openLink } from '../engine/index.ts';
import { subsets } from '../engine/util/lists.ts';
import { testCore } from './core.ts';
import { contentsOf } from './drive.ts';
import { answerLinkRequests, LINK_ORIGIN } from './link-server.ts';
import { quickWorker } from './quick-worker.ts';
import { collect } from './rig.ts';

export const APP = 'http://127.0.0.1:7400/';

/** Lets strangers read the links that a memory world holds. */
export function serveLinks(world) {
  world.publicOrigin = LINK_ORIGIN;
  answerLinkRequests((provider, name) => {
    if (world.down.has(provider)) throw new TypeError('fetch failed');
    return world.objectsAt(provider).get(name);
  });
}

/** Every version of every file, in the trash too, and what every live link gives a stranger. */
export async function readEverything(vault) {
  const links = {};
  for (const { url } of await vault.links.list()) if (url) links[url] = await readLink(url);
  return { files: await contentsOf(vault), trash: await contentsOf(vault, '.'), links };
}

/** Of a link to one file. */
export async function readLink(url) {
  const core = await testCore();
  const platform = { workerCount: 1, startWorker: () => quickWorker(core) };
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
