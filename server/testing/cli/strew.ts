import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { childEnv, STREW_BIN } from '../node-process.ts';
import { runInResident } from './residents.ts';

export interface Outcome {
  code: number | null;
  bytes: Buffer;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  ended: Promise<Outcome>;
  /** The first line of standard output, once it is there. */
  firstLine(): Promise<string>;
  stop(signal?: NodeJS.Signals): Promise<Outcome>;
}

/** The built command, run in a folder that also holds its cache, with no setting of the user's. */
export class Strew {
  readonly folder: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(folder: string, env: NodeJS.ProcessEnv = {}) {
    this.folder = folder;
    this.#env = env;
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  with(env: NodeJS.ProcessEnv): Strew {
    return new Strew(this.folder, { ...this.#env, ...env });
  }

  /** In a new process, for a test of its start, its input, its signals or its end. */
  start(...args: string[]): Running {
    const child = spawn(process.execPath, [STREW_BIN, ...args], {
      cwd: this.folder,
      env: this.#wholeEnv(),
    });
    const output: Buffer[] = [];
    let stderr = '';
    child.stdout.on('data', (part) => output.push(part));
    child.stderr.setEncoding('utf8').on('data', (part) => (stderr += part));
    const ended = once(child, 'close').then(([code]) => {
      const bytes = Buffer.concat(output);
      return { code, bytes, stdout: bytes.toString(), stderr };
    });
    const stop = (signal: NodeJS.Signals = 'SIGINT'): Promise<Outcome> => {
      child.kill(signal);
      return ended;
    };
    onTestFinished(async () => void (await stop('SIGKILL')));
    const firstLine = (): Promise<string> =>
      eventually(() => {
        const text = Buffer.concat(output).toString();
        expect(text, stderr).toContain('\n');
        return text.slice(0, text.indexOf('\n'));
      });
    return { child, ended, firstLine, stop };
  }

  /** In a process that runs many commands in turn, which costs a fraction of a new one. */
  async run(...args: string[]): Promise<Outcome> {
    const invocation = { args, folder: this.folder, env: this.#wholeEnv() };
    const { code, stdout, stderr } = await runInResident(invocation);
    return { code, bytes: stdout, stdout: stdout.toString(), stderr: stderr.toString() };
  }

  async ok(...args: string[]): Promise<Outcome> {
    const outcome = await this.run(...args);
    expect(outcome.code, outcome.stderr).toBe(0);
    return outcome;
  }

  async json<Result = Record<string, unknown>>(...args: string[]): Promise<Result> {
    return JSON.parse((await this.ok(...args, '--json')).stdout);
  }

  /** Expects a failure with nothing but its one line, and returns that. */
  async fails(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.run(...args);
    expect(stderr).toMatch(/^strew: [^\n]+\n$/);
    expect(code).toBeGreaterThan(0);
    expect(stdout).toBe('');
    return stderr;
  }

  /** Every path in the vault. */
  async stored(): Promise<string[]> {
    const { entries } = await this.json<{ entries: { path: string }[] }>('ls', '--recursive');
    return entries.map(({ path }) => path);
  }

  #wholeEnv(): NodeJS.ProcessEnv {
    const inherited = Object.entries(childEnv()).filter(([name]) => !name.startsWith('STREW_'));
    return { ...Object.fromEntries(inherited), XDG_CACHE_HOME: this.path('cache'), ...this.#env };
  }
}

export function eventually<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  return vi.waitFor(check, { timeout: 90_000, interval: 10 });
}
