import {
  type Chunking,
  type ClashChoice,
  type Coding,
  type CodingRequest,
  type Entry,
  type Source,
  splitPath,
  type Vault,
} from '../../../web/engine/index.ts';
import { askedChunking, type ChunkingOptions } from '../chunking-options.ts';
import { chooseAskedCoding, type VaultOptions } from '../vault-access.ts';
import { type Batch, type Findings, obstaclesTo } from './batches.ts';

export interface PutOptions extends VaultOptions, CodingRequest, ChunkingOptions {
  threshold?: number;
  onClash?: ClashChoice;
  allowEmpty?: boolean;
  fromCommand?: string;
  exclude?: string[];
  excludeFrom?: string[];
  delete?: boolean;
  dryRun?: boolean;
}

export interface Method {
  coding: Coding;
  chunking: Chunking | undefined;
}

/** What is to be stored, once its clashes are settled. */
export interface Plan {
  /** As it was typed. */
  source: string;
  /** What it becomes. */
  path: string;
  /** The paths that were taken. */
  clashes: string[];
  /** It is a stream, which always becomes the current version. */
  isInput?: boolean;
  batches: AsyncIterable<Batch> | Batch[];
  /** Complete once the batches have ended. */
  findings: Findings;
  /** Of a folder: adds up its files' sizes by a walk of its own, and reports them as it goes. */
  measure?(onBytes: (bytes: number) => void, signal: AbortSignal): Promise<void>;
}

export async function methodFor(vault: Vault, options: PutOptions): Promise<Method> {
  const { scheme, k, r, z } = options;
  const coding = chooseAskedCoding(vault, { scheme, k, r, z });
  return { coding, chunking: await askedChunking(vault, options) };
}

export async function settleClashes<Item extends Pick<Source, 'path' | 'type'>>(
  vault: Vault,
  sources: Item[],
  { onClash }: PutOptions,
): Promise<{ sources: Item[]; clashes: string[] }> {
  const clashes: string[] = [];
  if (!onClash) return { sources, clashes };
  const settled = await vault.clashes.resolve(sources, ({ path }) => {
    clashes.push(path);
    return onClash;
  });
  return { sources: settled, clashes };
}

export function uploadOptionsOf(
  { coding, chunking }: Method,
  { path, isInput = false }: Plan,
  { threshold, onClash }: PutOptions,
): Parameters<Vault['upload']>[1] {
  const { folder } = splitPath(path);
  const alwaysCurrent = onClash === 'new-version' || isInput;
  return { ...coding, chunking, threshold, folder, isFresh: true, alwaysCurrent };
}

/**
 * The files that have become folders, and the reverse, if this device stored them. SOURCE itself
 * never takes the place of another kind of entry.
 */
export async function inTheWayOf(
  vault: Vault,
  refused: readonly Source[],
  plan: Plan,
  { onClash, signal }: PutOptions,
): Promise<Entry[]> {
  if (onClash || refused.length === 0) return [];
  const obstacles = obstaclesTo(refused).filter(({ path }) => path !== plan.path);
  const paths = new Set(obstacles.map(({ path }) => path));
  const { entries } = await vault.ancestry.leftovers(obstacles, signal);
  return entries.filter(({ path }) => paths.has(path));
}
