import { fstatSync, writeFileSync } from 'node:fs';
import { errnoOf } from '../node/util/files.ts';
import { systemFailure } from './failures.ts';
import { printable, printableJson } from './terminal-text.ts';

// Results go to standard output and all else to standard error. Every line is escaped here, so no
// caller has to know which of its words came from a file name or a provider.

const STDOUT = 1;
const CLEAR_LINE = '\r\x1b[K';
const SAVE_CURSOR = '\x1b7';

/** Resolves once the data is taken, with false if the reader has gone, as `head` does. */
export async function writeOutput(data: string | Uint8Array): Promise<boolean> {
  try {
    // On a file, `process.stdout` does not notice a write that a full disk cuts short.
    if (fstatSync(STDOUT).isFile()) writeFileSync(STDOUT, data);
    else await write(process.stdout, data);
    return true;
  } catch (error) {
    if (errnoOf(error) === 'EPIPE') return false;
    throw systemFailure('Cannot write to standard output', error);
  }
}

/**
 * Prints `value` for a script that asked for JSON, or else `lines`. Every field is public, so
 * callers copy the engine's objects field by field.
 */
export async function printResult(
  { json }: { json?: boolean },
  value: unknown,
  lines: readonly string[],
): Promise<void> {
  const shown = json ? [printableJson(value)] : lines.map(printable);
  await writeOutput(shown.map((line) => `${line}\n`).join(''));
}

export function note(line: string): void {
  const text = `${printable(line)}\n`;
  // It takes the place of any progress bar, which goes on, and ends, at the saved cursor.
  process.stderr.write(isAnimated() ? CLEAR_LINE + text + SAVE_CURSOR : text);
}

export function warn(line: string): void {
  note(`strew: warning: ${line}`);
}

/** Whether standard error is a terminal that can redraw a line. */
export function isAnimated(): boolean {
  return process.stderr.isTTY === true && process.env.TERM !== 'dumb';
}

/** Resolves once standard error has taken all that was written to it. */
export function flushNotes(): Promise<void> {
  return write(process.stderr, '').catch(() => {});
}

function write(stream: NodeJS.WriteStream, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(data, (error) => (error ? reject(error) : resolve()));
  });
}
