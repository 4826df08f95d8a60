import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { childEnv } from '../../server/testing/node-process.ts';

const PROGRAM = fileURLToPath(new URL('../../server/bin/strew.js', import.meta.url));

export interface NodeEntry {
  type: 'node';
  url: string;
  token: string;
  name: string;
}

/** Runs a vault command to its end, and gives its output. */
export async function runStrew(
  args: string[],
  env: NodeJS.ProcessEnv = {},
  program = PROGRAM,
): Promise<string> {
  const options = { env: { ...childEnv(), ...env }, maxBuffer: Number.POSITIVE_INFINITY };
  return (await promisify(execFile)(process.execPath, [program, ...args], options)).stdout;
}

/** A real "strew up" process, with its own nodes and vault. */
export class TryOut {
  /** As printed, with the secret. */
  readonly url: string;
  readonly data: string;
  readonly nodes: NodeEntry[];
  readonly #process: ChildProcess;
  readonly #program: string;

  static async start(data: string, count: number, program = PROGRAM): Promise<TryOut> {
    const args = [program, 'up', '--data', data, '--port', '0', '--count', String(count)];
    const child = spawn(process.execPath, args, {
      env: childEnv(),
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let complaints = '';
    child.stderr.on('data', (text) => {
      complaints += text;
    });
    for await (const line of createInterface(child.stdout)) {
      const url = /http:\S+#secret=\S+/.exec(line)?.[0];
      if (!url) continue;
      const { providers } = JSON.parse(await readFile(join(data, 'providers.json'), 'utf8'));
      return new TryOut(url, data, providers, child, program);
    }
    throw new Error(`"strew up" printed no URL. ${complaints}`);
  }

  private constructor(
    url: string,
    data: string,
    nodes: NodeEntry[],
    child: ChildProcess,
    program: string,
  ) {
    this.url = url;
    this.data = data;
    this.nodes = nodes;
    this.#process = child;
    this.#program = program;
  }

  get origin(): string {
    return new URL(this.url).origin;
  }

  /** A vault command on this vault, as from another device. */
  run(...args: string[]): Promise<string> {
    const providers = join(this.data, 'providers.json');
    const vault = ['--providers', providers, '--cache', `${this.data}-cache`];
    return runStrew([...args, ...vault], {}, this.#program);
  }

  async stop(): Promise<void> {
    if (this.#process.exitCode !== null || this.#process.signalCode !== null) return;
    this.#process.kill('SIGTERM');
    await once(this.#process, 'exit');
  }
}
