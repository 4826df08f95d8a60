import { InvalidArgumentError } from 'commander';
import { formatBytes, LEAST_BYTES_PER_SECOND, RateLimit } from '../../web/engine/index.ts';
import { byteSize } from './arguments.ts';

/** "2MB" limits each direction to that, and "500kB:off" the way up and the way down apart. */
export function rateLimit(text: string): RateLimit {
  const parts = text.split(':');
  if (parts.length > 2) throw misspelt();
  const [up, down] = [parts[0], parts.at(-1)].map((part = '') => rateOf(part.trim()));
  return new RateLimit({ up, down });
}

function rateOf(text: string): number | undefined {
  if (/^(off|0)$/i.test(text)) return undefined;
  let bytes: number;
  try {
    bytes = byteSize(text.replace(/\/s$/, ''));
  } catch {
    throw misspelt();
  }
  if (bytes >= LEAST_BYTES_PER_SECOND) return bytes;
  throw new InvalidArgumentError(
    `It must be at least ${formatBytes(LEAST_BYTES_PER_SECOND)} a second.`,
  );
}

function misspelt(): InvalidArgumentError {
  return new InvalidArgumentError(
    'It must be bytes a second, such as 2MB, or UP:DOWN, such as 500kB:off.',
  );
}
