import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { startCheck } from '../../server/node/objects/object-check.ts';
import { ProviderError } from '../engine/errors.ts';
import { MAX_PAGE_NAMES } from '../engine/providers/index.ts';
import { Refusal } from '../engine/providers/node-protocol.ts';
import type { Provider } from '../engine/providers/provider.ts';
import { range } from '../engine/util/lists.ts';
import { answerLinkRequests, LINK_ORIGIN } from './link-server.ts';

/** Objects as files, without the HTTP, the fsync and the checks that make a real node slow. */
class QuickNode implements Provider {
  readonly data: string;
  clockOffsetMs: number | undefined;
  #isRunning = true;

  constructor(data: string) {
    this.data = data;
  }

  async start() {
    this.#isRunning = true;
  }

  async stop() {
    this.#isRunning = false;
  }

  async put(name, bytes, options) {
    this.#admit(options);
    const path = join(this.data, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, bytes);
  }

  async get(name, { offset, length }, options) {
    this.#admit(options);
    const path = join(this.data, name);
    const size = fs.statSync(path, { throwIfNoEntry: false })?.size;
    if (size === undefined) throw new ProviderError('absent', 'no such object');
    const wanted = Math.max(0, Math.min(length, size - offset));
    const bytes = options?.into?.subarray(0, wanted) ?? new Uint8Array(wanted);
    const file = fs.openSync(path, 'r');
    fs.readSync(file, bytes, 0, wanted, offset);
    fs.closeSync(file);
    return bytes;
  }

  async check(name, options) {
    this.#admit(options);
    const bytes = await this.get(name, { offset: 0, length: Number.POSITIVE_INFINITY });
    try {
      const check = startCheck(name);
      check.update(bytes);
      check.finish();
      return true;
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  async list(kind, after, options) {
    this.#admit(options);
    // Tests set a device's clock through `Date.now`, which `new Date` does not call.
    this.clockOffsetMs = Date.parse(new Date().toISOString()) - Date.now();
    const folder = join(this.data, kind);
    const names = (fs.existsSync(folder) ? fs.readdirSync(folder) : [])
      .map((rest) => `${kind}/${rest}`)
      .filter((name) => name > (after ?? ''))
      .sort();
    return { names: names.slice(0, MAX_PAGE_NAMES), more: names.length > MAX_PAGE_NAMES };
  }

  async delete(name, options) {
    this.#admit(options);
    fs.rmSync(join(this.data, name), { force: true });
  }

  async publicAddress(options) {
    this.#admit(options);
    return `${LINK_ORIGIN}/${basename(this.data)}`;
  }

  /** For `answerLinkRequests`. */
  readLink(name) {
    if (!this.#isRunning) throw new TypeError('fetch failed');
    const path = join(this.data, name);
    return fs.existsSync(path) ? fs.readFileSync(path) : undefined;
  }

  #admit(options) {
    options?.signal?.throwIfAborted();
    if (!this.#isRunning) throw new ProviderError('transient', 'not reachable');
  }
}

/** "Node 1" onwards, each with a temporary folder. */
export function startQuickNodes(count: number) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'strew-nodes-'));
  const nodes = range(1, count + 1).map((number) => new QuickNode(join(folder, `node-${number}`)));
  const configs = nodes.map(({ data }, i) => ({
    type: 'folder',
    path: data,
    name: `Node ${i + 1}`,
  }));
  answerLinkRequests((provider, name) =>
    nodes.find(({ data }) => basename(data) === provider).readLink(name),
  );
  return { nodes, configs, close: () => fs.rmSync(folder, { recursive: true }) };
}
