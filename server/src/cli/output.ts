import { printable, printableJson } from './terminal-text.ts';

// Results go to standard output and all else to standard error. Every line is escaped here, so no
// caller has to know which of its words came from a file name or a provider.

const CLEAR_LINE = '\r\x1b[K';

export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

/** A command's result: `value` for a script that asked for JSON, or else `lines`. */
export function printResult(asJson: boolean, value: unknown, lines: readonly string[]): void {
  if (asJson) process.stdout.write(`${printableJson(value)}\n`);
  else printLines(lines);
}

export function note(line: string): void {
  // A progress bar may be on this line. It draws itself again on the next.
  process.stderr.write(`${isAnimated() ? CLEAR_LINE : ''}${printable(line)}\n`);
}

export function warn(line: string): void {
  note(`strew: warning: ${line}`);
}

/** Whether standard error is a terminal that can redraw a line. */
export function isAnimated(): boolean {
  return process.stderr.isTTY === true && process.env.TERM !== 'dumb';
}
