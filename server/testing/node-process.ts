import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const STREW_BIN = fileURLToPath(new URL('../bin/strew.js', import.meta.url));

/** For Strew's processes. Extra certificates make Node parse all its own too, at every start. */
export function childEnv(): NodeJS.ProcessEnv {
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  return env;
}

export interface NodeProcess {
  url: string;
  pid: number;
  /** Its standard error so far. */
  log(): string;
  /** Resolves with the exit code, or null if the signal killed it. */
  stop(signal: NodeJS.Signals): Promise<number | null>;
}

/** The built `strew provider` on a free loopback port. `wrapper` must end by executing the rest. */
export async function spawnNode(
  args: string[],
  wrapper: string[] = [],
  bin = STREW_BIN,
): Promise<NodeProcess> {
  const command = [...wrapper, process.execPath, bin, 'provider', '--port', '0', ...args];
  const child = spawn(command[0] as string, command.slice(1), {
    env: { ...childEnv(), STREW_TOKEN: '' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    log += text;
  });
  const ended = once(child, 'close').then(([code]) => code as number | null);
  const stop = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return ended;
  };
  for await (const url of createInterface(child.stdout)) {
    child.stdout.resume();
    return { url, pid: child.pid as number, log: () => log, stop };
  }
  await ended;
  throw new Error(`The node did not start. ${log}`);
}
