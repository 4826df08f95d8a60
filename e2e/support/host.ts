import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { childEnv, STREW_BIN } from '../../server/testing/node-process.ts';
import { test as base } from './test.ts';

/** A real "strew serve" process. */
export class Host {
  /** As printed, with both tokens. */
  readonly link: string;
  readonly #child: ChildProcess;

  static async start(folder: string, args: string[], env: NodeJS.ProcessEnv): Promise<Host> {
    const own = ['--port', '0', '--cache', join(folder, 'host-cache')];
    const child = spawn(process.execPath, [STREW_BIN, 'serve', ...own, ...args], {
      cwd: folder,
      env: { ...childEnv(), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let complaints = '';
    child.stderr.on('data', (text) => {
      complaints += text;
    });
    for await (const line of createInterface(child.stdout)) return new Host(line, child);
    throw new Error(`"strew serve" printed no link. ${complaints}`);
  }

  private constructor(link: string, child: ChildProcess) {
    this.link = link;
    this.#child = child;
  }

  get origin(): string {
    return new URL(this.link).origin;
  }

  /** The link that another device gets. */
  get pageLink(): string {
    return this.link.replace(/&set-up=.*/, '');
  }

  async stop(): Promise<void> {
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    this.#child.kill('SIGTERM');
    await once(this.#child, 'exit');
  }
}

/** `serve` starts a host in the scratch folder. */
export const test = base.extend<{
  serve(args?: string[], env?: NodeJS.ProcessEnv): Promise<Host>;
}>({
  serve: async ({ scratch }, use) => {
    const hosts: Host[] = [];
    await use(async (args = [], env = {}) => {
      const host = await Host.start(scratch, args, env);
      hosts.push(host);
      return host;
    });
    await Promise.all(hosts.map((host) => host.stop()));
  },
});
