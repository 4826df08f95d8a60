// Runs in a page: packs to and from the nodes, with no reading, coding or hashing; and saving alone.

import type { ObjectName } from '../../web/engine/format/index.ts';
import { NAME_HEADER, NODE_PATHS, NodeProvider } from '../../web/engine/providers/index.ts';
import { type Bytes, forEachAhead, MIB } from '../../web/engine/util/index.ts';
import { save } from '../../web/platform/saving/save.ts';

/** At each node, as in a real upload. */
const REQUESTS_AT_ONCE = 2;
const READY = new Uint8Array(16 * MIB).fill(1);
const WHOLE = { offset: 0, length: 2 ** 30 };

export interface NodeAddress {
  url: string;
  token: string;
}

const ceiling = {
  /** Milliseconds to fetch every pack of these nodes and throw it away. */
  async download(nodes: NodeAddress[]): Promise<number> {
    return timeEveryPack(nodes, await Promise.all(nodes.map(listPacks)), async (node, name) => {
      const reader = (await read(node, name)).body?.getReader() as ReadableStreamDefaultReader;
      while (!(await reader.read()).done);
    });
  },

  /** Takes every pack off the nodes, into Blobs. Returns the milliseconds to put them back. */
  async upload(nodes: NodeAddress[]): Promise<number> {
    const names = await Promise.all(nodes.map(listPacks));
    const blobs = new Map<ObjectName, Blob>();
    await timeEveryPack(nodes, names, async (node, name) => {
      blobs.set(name, await (await read(node, name)).blob());
    });
    await ceiling.deletePacks(nodes);
    return timeEveryPack(nodes, names, async ({ url, token }, name) => {
      const headers = { authorization: `Bearer ${token}`, [NAME_HEADER]: name };
      check(await fetch(url + NODE_PATHS.put, { method: 'PUT', headers, body: blobs.get(name) }));
    });
  },

  /** Has the browser save that many bytes that are ready in memory, as a download's last step does. */
  save(size: number): Promise<void> {
    async function* chunks(): AsyncGenerator<Bytes> {
      for (let left = size; left > 0; left -= READY.length) yield READY.subarray(0, left);
    }
    const options = { signal: new AbortController().signal, onProgress() {} };
    return save({ name: 'ready.bin', size, chunks: chunks() }, options);
  },

  async deletePacks(nodes: NodeAddress[]): Promise<void> {
    const names = await Promise.all(nodes.map(listPacks));
    await timeEveryPack(nodes, names, (node, name) => new NodeProvider(node).delete(name));
  },
};

declare global {
  var strewCeiling: typeof ceiling;
}
globalThis.strewCeiling = ceiling;

async function timeEveryPack(
  nodes: NodeAddress[],
  names: ObjectName[][],
  task: (node: NodeAddress, name: ObjectName) => Promise<void>,
): Promise<number> {
  const start = performance.now();
  await Promise.all(
    nodes.map((node, i) =>
      forEachAhead(names[i] ?? [], REQUESTS_AT_ONCE, undefined, (name) => task(node, name)),
    ),
  );
  return performance.now() - start;
}

async function listPacks(node: NodeAddress): Promise<ObjectName[]> {
  const { names, more } = await new NodeProvider(node).list('packs', undefined);
  if (more) throw new Error('The ceiling handles one page of packs.');
  return names;
}

async function read({ url, token }: NodeAddress, name: ObjectName): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const body = JSON.stringify({ name, ...WHOLE });
  return check(await fetch(url + NODE_PATHS.read, { method: 'POST', headers, body }));
}

function check(response: Response): Response {
  if (!response.ok) throw new Error(`A node answered ${response.status}.`);
  return response;
}
