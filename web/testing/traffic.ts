import { stat } from 'node:fs/promises';
import { sum } from '../engine/util/lists.ts';

export const isPackPut = (verb, name) => verb === 'put' && name.startsWith('packs/');

/** Bytes of packs that the rig's providers have been sent, or have served. */
export function packBytesMoved(rig, verb: 'put' | 'get'): number {
  const requests = rig.providers.flatMap((provider) => provider.requests);
  const packs = requests.filter((it) => it.verb === verb && it.name.startsWith('packs/'));
  return sum(packs.map(({ bytes }) => bytes));
}

export async function objectsOf(rig, kind: string): Promise<string[]> {
  return (await Promise.all(rig.nodes.map((_, i) => rig.objects(i, kind)))).flat();
}

export async function packBytesHeld(rig): Promise<number> {
  const paths = await objectsOf(rig, 'packs');
  return sum(await Promise.all(paths.map(async (path) => (await stat(path)).size)));
}

/** Makes the requests that match wait, from `reached` until `release` is called. */
export function holdRequests(rig, matches: (verb: string, name: string) => boolean) {
  let isHolding = true;
  let onReached: () => void;
  let release: () => void;
  const reached = new Promise<void>((resolve) => {
    onReached = resolve;
  });
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  for (const provider of rig.providers) {
    for (const verb of ['put', 'get', 'delete']) {
      const send = provider[verb].bind(provider);
      provider[verb] = async (name, ...rest) => {
        if (isHolding && matches(verb, name)) {
          onReached();
          await released;
        }
        return send(name, ...rest);
      };
    }
  }
  return {
    reached,
    /** Lets later requests pass, while those that wait go on waiting. */
    passOthers() {
      isHolding = false;
    },
    release() {
      isHolding = false;
      release();
    },
  };
}
