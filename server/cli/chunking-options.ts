import { type Command, InvalidArgumentError } from 'commander';
import type { Chunking, Vault } from '../../web/engine/index.ts';

export interface ChunkingOptions {
  chunkSize?: number;
  fixedChunks?: boolean;
}

export function withChunkingOptions(command: Command): Command {
  return command
    .option(
      '--chunk-size <SIZE>',
      'caont-rs: the average chunk, a power of two from 4KiB to 256KiB',
      chunkSize,
    )
    .option('--fixed-chunks', 'caont-rs: make every chunk that size')
    .option('--no-fixed-chunks', 'caont-rs: cut by content, where the zone does not');
}

/** Only powers of two are possible, so "8k", "8KB" and "8KiB" can mean only one thing. */
function chunkSize(text: string): number {
  const [, amount, unit] = /^(\d{1,9}) ?(k|kb|kib)?$/i.exec(text.trim()) ?? [];
  const bytes = Number(amount) * (unit ? 1024 : 1);
  if (bytes >= 1024) return bytes;
  throw new InvalidArgumentError('It must be a size such as 8KiB or 64KiB.');
}

/** Undefined if neither flag is given. A flag that is left out takes the zone's value. */
export async function askedChunking(
  vault: Vault,
  { chunkSize, fixedChunks }: ChunkingOptions,
): Promise<Chunking | undefined> {
  if (chunkSize === undefined && fixedChunks === undefined) return undefined;
  const { averageBytes, fixed } = (await vault.zones.current()).chunking;
  return { averageBytes: chunkSize ?? averageBytes, fixed: fixedChunks ?? fixed };
}
