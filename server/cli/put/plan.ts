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
import type { Scan } from '../local/scan.ts';
import { chooseAskedCoding, type VaultOptions } from '../vault-access.ts';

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
export interface Plan extends Scan {
  /** As it was typed. */
  source: string;
  /** What it becomes. */
  path: string;
  /** The paths that were taken. */
  clashes: string[];
  /** It is a stream, which always becomes the current version. */
  isInput?: boolean;
  /** Of a folder: what this device stored in it, and it no longer has. */
  leftovers?(): Promise<Leftovers>;
}

export interface Leftovers {
  /** Files that have become folders, and the reverse. */
  inTheWay: Entry[];
  gone: Entry[];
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

/** The files below `path` that the scan neither found nor left out. */
export async function countStrangers(vault: Vault, path: string, scan: Scan): Promise<number> {
  const present = new Set(scan.sources.map((it) => it.path));
  const unseen = new Set([...scan.excluded, ...scan.skipped.map((it) => it.path)]);
  let files = 0;
  for await (const entry of vault.walk({ path })) {
    if (unseen.has(entry.path) || unseen.has(splitPath(entry.path).folder)) unseen.add(entry.path);
    else if (entry.type === 'file' && !present.has(entry.path)) files += 1;
  }
  return files;
}

/** What was excluded, or could not be read, is not taken for gone. */
export async function leftoversOf(
  vault: Vault,
  path: string,
  { sources, skipped, excluded }: Scan,
  { onClash }: PutOptions,
): Promise<Leftovers> {
  const unseen = [...excluded, ...skipped.map((it) => it.path)];
  const found = await vault.ancestry.leftovers(path, sources, { unseen });
  const paths = new Set(found.length > 0 ? sources.map((it) => it.path) : []);
  return {
    inTheWay: onClash ? [] : found.filter((it) => paths.has(it.path)),
    gone: found.filter((it) => !paths.has(it.path)),
  };
}
