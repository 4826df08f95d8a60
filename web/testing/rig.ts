import { createCipheriv, createHash } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startTestNodes } from '../../server/testing/nodes.ts';
import { connectOverHttp, createVault, openVault } from '../engine/index.ts';
import { addressOf } from '../engine/providers/index.ts';
import { createCoder } from '../engine/transfer/coder.ts';
import { testCore } from './core.ts';
import { withEvenStripes } from './even-stripes.ts';
import { FaultyProvider } from './faulty-provider.ts';
import { startQuickNodes } from './quick-nodes.ts';
import { quickWorker } from './quick-worker.ts';
import { startVirtualTime } from './virtual-time.ts';

/** Folders in virtual time, and ways to open a vault on them as several devices would. */
export async function startRig(count = 6) {
  const core = await testCore();
  startVirtualTime();
  const { nodes, configs, close } = startQuickNodes(count);
  const connect = ({ path }) => nodes.find(({ data }) => data === path);
  return rigOn({ nodes, configs, close }, core, connect, () => quickWorker(core));
}

/** The same on real nodes, in real time, with Node's own WebCrypto and the full Argon2. */
export async function startNodeRig(count = 6) {
  const core = await testCore();
  const startWorker = () => ({ coder: createCoder(Promise.resolve(core)), stop() {} });
  return rigOn(await startTestNodes(count), core, connectOverHttp, startWorker);
}

/** Ends with the test. */
function rigOn({ nodes, configs, close }, core, connect, startWorker) {
  const providers = configs.map((config) => new FaultyProvider(connect(config)));
  const file = { providers: configs };
  const vaults = [];
  onTestFinished(async () => {
    await Promise.all(vaults.map((vault) => vault.close()));
    await close();
  });
  const platformWith = (cache) => ({
    core,
    workerCount: 2,
    uptimeMs: () => Date.now(),
    startWorker,
    openCache: async () => ({
      write: async (entries) => entries.forEach(([key, value]) => void cache.set(key, value)),
      read: async (keys) => keys.map((key) => cache.get(key)),
      scan: async (prefix) => [...cache].filter(([key]) => key.startsWith(prefix)),
      async remove(prefixes) {
        for (const key of cache.keys())
          if (prefixes.some((it) => key.startsWith(it))) cache.delete(key);
      },
      close: async () => {},
    }),
    connect: (config) =>
      providers[configs.findIndex((it) => addressOf(it) === addressOf(config))] ?? connect(config),
  });
  const entryPoint =
    (make) =>
    async ({ cache = new Map(), providersFile = file, ...options } = {}) => {
      const vault = await make(platformWith(cache), providersFile, withEvenStripes(options));
      vaults.push(vault);
      // Creating sends a small pack, which tests of uploads must not count.
      if (make === createVault) for (const it of providers) it.requests.splice(0);
      return vault;
    };
  return {
    nodes,
    providers,
    file,
    /** Enough to open a link. */
    platform: platformWith(new Map()),
    create: entryPoint(createVault),
    /** Without a `cache`, as a new device. */
    open: entryPoint(openVault),
    stop: (...indexes) => Promise.all(indexes.map((index) => nodes[index].stop())),
    start: (...indexes) => Promise.all(indexes.map((index) => nodes[index].start())),
    forgetRequests: () => providers.forEach((provider) => void provider.requests.splice(0)),
    /** The paths of one node's objects of a kind. */
    async objects(index, kind) {
      const folder = join(nodes[index].data, kind);
      const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(
        (error) => (error.code === 'ENOENT' ? [] : Promise.reject(error)),
      );
      return entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
    },
  };
}

export function seededBytes(length, seed = length) {
  const key = createHash('sha256').update(String(seed)).digest();
  const stream = createCipheriv('aes-256-ctr', key, Buffer.alloc(16));
  return new Uint8Array(stream.update(Buffer.alloc(length)));
}

export function sourcesOf(files) {
  return Object.entries(files).map(([path, content]) => {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const read = async (offset, target) =>
      target.set(bytes.subarray(offset, offset + target.length));
    return { type: 'file', path, size: bytes.length, modified: 1e12, read };
  });
}

/** Stores `{path: bytes or text}` on every provider that answers. */
export async function store(vault, files, options = {}) {
  const upload = vault.upload(sourcesOf(files), options);
  const outcome = await upload.done;
  return { ...outcome, survives: await upload.settled };
}

export async function collect(stream) {
  const parts = [];
  for await (const part of stream) parts.push(part);
  return Buffer.concat(parts);
}

export async function fetchFile(vault, path, options) {
  return collect(vault.read(await vault.get(path), options));
}

/** Deep equality is far too slow for megabytes. */
export function digest(bytes) {
  return createHash('sha256').update(bytes).digest('hex');
}

export async function flipBit(path, offset) {
  const bytes = await readFile(path);
  bytes[offset < 0 ? bytes.length + offset : offset] ^= 1;
  await writeFile(path, bytes);
}

export async function namesIn(vault, path = '') {
  return (await vault.list({ path })).map(({ name }) => name);
}
