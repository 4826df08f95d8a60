import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freeAddresses } from '../../../server/testing/free-addresses.ts';
import { MIB } from '../../../web/engine/util/index.ts';
import { checkSample, type SampleFile } from '../../harness/workbench.ts';
import { installTahoe } from './install.ts';

const SERVERS = 6;
const SHARES = ['--shares-needed=4', `--shares-happy=${SERVERS}`, `--shares-total=${SERVERS}`];
const START_TIMEOUT_MS = 120_000;

/** Tahoe-LAFS as 4-of-6 on loopback: an introducer, six storage servers and a client. */
export class TahoeGrid {
  readonly #tahoe = installTahoe();
  readonly #folder: string;
  readonly #processes: ChildProcess[] = [];
  #gateway = '';

  static async start(): Promise<TahoeGrid> {
    const grid = new TahoeGrid(await mkdtemp(join(tmpdir(), 'strew-tahoe-')));
    try {
      await grid.#launch();
    } catch (error) {
      await grid.stop();
      throw error;
    }
    return grid;
  }

  private constructor(folder: string) {
    this.#folder = folder;
  }

  /** Milliseconds from a file on disk to all six shares, and back to a file, which is checked. */
  async timeRoundTrip(file: SampleFile): Promise<{ upload: number; download: number }> {
    const startedAt = performance.now();
    const source = createReadStream(file.path, { highWaterMark: MIB });
    const capability = await text(await this.#ask('/uri', { source, bytes: file.bytes }));
    const storedAt = performance.now();
    const copy = join(this.#folder, file.name);
    await pipeline(await this.#ask(`/uri/${capability}`), createWriteStream(copy));
    const download = performance.now() - storedAt;
    await checkSample(copy, file);
    await rm(copy);
    return { upload: storedAt - startedAt, download };
  }

  async stop(): Promise<void> {
    const running = this.#processes.filter((it) => it.exitCode === null && !it.signalCode);
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #launch(): Promise<void> {
    const [gateway = '', introducer = '', ...servers] = await freeAddresses(SERVERS + 2);
    this.#gateway = `http://${gateway}`;
    const home = await this.#run('introducer', 'create-introducer', listeningAt(introducer));
    const furl = await eventually(() => readFile(join(home, 'private', 'introducer.furl'), 'utf8'));
    const joining = `--introducer=${furl.trim()}`;
    await Promise.all([
      this.#run('client', 'create-client', [joining, `--webport=${endpoint(gateway)}`, ...SHARES]),
      ...servers.map((address, i) =>
        this.#run(`server-${i}`, 'create-node', [
          joining,
          '--webport=none',
          ...listeningAt(address),
        ]),
      ),
    ]);
    await eventually(async () => {
      const status = await json(await this.#ask('/?t=json'));
      const { servers } = status as { servers: { connection_status: string }[] };
      const ready = servers.filter((it) => /^connected/i.test(it.connection_status)).length;
      if (ready < SERVERS) throw new Error(`Tahoe-LAFS reached ${ready} of ${SERVERS} servers.`);
    });
  }

  async #run(name: string, creation: string, options: string[]): Promise<string> {
    const home = join(this.#folder, name);
    await promisify(execFile)(this.#tahoe, [creation, ...options, home]);
    const args = ['run', '--allow-stdin-close', home];
    this.#processes.push(spawn(this.#tahoe, args, { stdio: 'ignore' }));
    return home;
  }

  async #ask(path: string, body?: { source: Readable; bytes: number }): Promise<IncomingMessage> {
    const options = body ? { method: 'PUT', headers: { 'content-length': body.bytes } } : {};
    const call = request(this.#gateway + path, options);
    const [[response]] = (await Promise.all([
      once(call, 'response'),
      body ? pipeline(body.source, call) : call.end(),
    ])) as [[IncomingMessage], unknown];
    if (response.statusCode === 200) return response;
    throw new Error(`Tahoe-LAFS answered ${response.statusCode}: ${await text(response)}`);
  }
}

function endpoint(address: string): string {
  const [host, port] = address.split(':');
  return `tcp:${port}:interface=${host}`;
}

function listeningAt(address: string): string[] {
  return ['--listen=tcp', `--port=${endpoint(address)}`, `--location=tcp:${address}`];
}

async function eventually<Result>(task: () => Promise<Result>): Promise<Result> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  for (;;) {
    try {
      return await task();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(250);
    }
  }
}
