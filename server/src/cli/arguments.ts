import { InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 0 or more.');
}

/** An unset shell variable must not come to mean the current folder. */
export function nonEmpty(text: string): string {
  if (text !== '') return text;
  throw new InvalidArgumentError('It must not be empty.');
}

/** Both ends count. Without `last`, it runs to the end of the file. */
export interface TypedRange {
  first: number;
  last: number | undefined;
}

export function typedRange(text: string): TypedRange {
  const [, first, last] = /^(\d+)-(\d*)$/.exec(text) ?? [];
  if (!first) throw new InvalidArgumentError('It must look like 0-1023, or 1024- for the rest.');
  if (last && Number(last) < Number(first)) {
    throw new InvalidArgumentError('Its last byte comes before its first.');
  }
  return { first: Number(first), last: last ? Number(last) : undefined };
}
