import { InvalidArgumentError } from 'commander';
import { StrewError } from '../../web/engine/index.ts';
import type { TlsFiles } from '../node/http/tls.ts';

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 0 or more.');
}

export function numberFrom(least: number, most?: number): (text: string) => number {
  return (text) => {
    const value = /^\d{1,15}$/.test(text) ? Number(text) : Number.NaN;
    if (value >= least && value <= (most ?? value)) return value;
    const bounds = most === undefined ? `${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number, ${bounds}.`);
  };
}

/** "50GB" is in powers of 1000, and "50GiB" in powers of 1024. */
export function byteSize(text: string): number {
  const [, amount, prefix, binary] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgtp])(i?))?b?$/i.exec(text.trim()) ?? [];
  const power = prefix ? 'kmgtp'.indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
  if (Number.isSafeInteger(bytes)) return bytes;
  throw new InvalidArgumentError('It must be a size such as 500MB or 1.5TiB, below 9PB.');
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

export function tlsFilesOf(options: { tlsCert?: string; tlsKey?: string }): TlsFiles | undefined {
  const { tlsCert: cert, tlsKey: key } = options;
  if (cert && key) return { cert, key };
  if (!cert && !key) return undefined;
  throw new StrewError('invalid', 'TLS needs both --tls-cert and --tls-key.');
}
