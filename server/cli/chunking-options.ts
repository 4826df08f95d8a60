import type { Chunking, Vault } from '../../web/engine/index.ts';

export interface ChunkingOptions {
  chunkSize?: number;
  fixedChunks?: boolean;
}

/** Undefined when no flag asks for anything. What one leaves open is the zone's. */
export async function askedChunking(
  vault: Vault,
  { chunkSize, fixedChunks }: ChunkingOptions,
): Promise<Chunking | undefined> {
  if (chunkSize === undefined && fixedChunks === undefined) return undefined;
  const { averageBytes, fixed } = (await vault.zones.current()).chunking;
  return { averageBytes: chunkSize ?? averageBytes, fixed: fixedChunks ?? fixed };
}
