import type { Command } from 'commander';

/** Commander's parsers are what give the options their types. */
export type OptionsOf = <Options>(command: Command) => Options;

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  strew ${line}`).join('\n')}`;
}
