import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** On three nodes, a file of this size has one whole stripe and a short one. */
export const TWO_STRIPES = 9 * MIB;

/** Whether a body of this size is the short stripe's pack. */
export function isShortPack(bytes: number): boolean {
  return bytes > 256 * KIB && bytes < MIB;
}

/** By path. `null` is a folder. */
export type Tree = Record<string, Uint8Array | string | null>;

export function writeTree(root: string, tree: Tree): string {
  for (const [path, content] of Object.entries(tree)) {
    const target = join(root, path);
    mkdirSync(content === null ? target : dirname(target), { recursive: true });
    if (content !== null) writeFileSync(target, content);
  }
  return root;
}

/** Hashes compare like the bytes, and make a failure readable. */
export function digest(bytes: Uint8Array | string): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function digestFile(path: string): string {
  return digest(readFileSync(path));
}

export function digestTree(root: string): Record<string, string> {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [relative(root, path), entry.isDirectory() ? 'folder' : digestFile(path)];
  });
  return Object.fromEntries(entries);
}

/** With Python's zipfile, which shares no code with what made the ZIP, and checks every CRC. */
export function unzip(zip: string, target: string): string {
  execFileSync('python3', ['-m', 'zipfile', '--extract', zip, target]);
  return target;
}
