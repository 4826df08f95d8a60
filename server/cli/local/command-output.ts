import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote, StrewError } from '../../../web/engine/index.ts';
import { ignoringSystemErrors } from '../../node/util/files.ts';
import { failingAs } from '../failures.ts';

/** How long a command may take to tidy up after SIGTERM. */
const GRACE_MS = 1000;
/** A Node script. Its input closes when Strew ends, also by kill -9, and it then ends the command. */
const WATCHDOG =
  "process.stdin.resume().on('close', () => process.kill(Number(process.env.WATCHED), 'SIGKILL'))";

/**
 * Runs a command, with no shell, while `take` reads its standard output. Resolves only if it exits
 * with 0. If `take` fails or `signal` aborts, the command is ended.
 */
export async function readCommand(
  [program = '', ...args]: readonly string[],
  signal: AbortSignal,
  take: (output: Readable) => Promise<void>,
): Promise<void> {
  signal.throwIfAborted();
  // In a group of its own it can be ended with its children, but it could not ask for a password.
  const isGroup = process.platform !== 'win32' && !hasTerminal();
  const child = spawn(program, args, { stdio: ['inherit', 'pipe', 'inherit'], detached: isGroup });
  await once(child, 'spawn').catch(failingAs(`Cannot run ${quote(program)}`));
  const target = isGroup ? -(child.pid as number) : (child.pid as number);
  const watchdog = spawn(process.execPath, ['-e', WATCHDOG], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { WATCHED: String(target), SystemRoot: process.env.SystemRoot },
    detached: true,
  });
  try {
    // Both at once: Node throws away the output of a child that has ended, unless it is being read.
    await Promise.all([take(child.stdout), once(watchdog, 'spawn'), ended(child, signal)]);
  } catch (error) {
    send(target, 'SIGTERM');
    await Promise.race([ended(child), sleep(GRACE_MS)]);
    send(target, 'SIGKILL');
    throw error;
  } finally {
    watchdog.kill('SIGKILL');
  }
  const { exitCode, signalCode } = child;
  if (exitCode === 0) return;
  const end = signalCode ? `was ended by ${signalCode}` : `failed with exit code ${exitCode}`;
  throw new StrewError('failed', `${quote(program)} ${end}, so nothing was stored.`);
}

async function ended(child: ChildProcess, signal?: AbortSignal): Promise<void> {
  if (child.exitCode === null && child.signalCode === null) await once(child, 'exit', { signal });
}

/** The process may have gone already. */
function send(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch (error) {
    ignoringSystemErrors(error);
  }
}

function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}
