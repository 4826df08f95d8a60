import { createHash, randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** A path that ends in "/" is a folder. A number stands for that many random bytes. */
export async function writeTree(top: string, tree: Record<string, string | number>): Promise<void> {
  for (const [path, content] of Object.entries(tree)) {
    const isFolder = path.endsWith('/');
    await mkdir(isFolder ? join(top, path) : dirname(join(top, path)), { recursive: true });
    if (isFolder) continue;
    await writeFile(join(top, path), typeof content === 'number' ? randomBytes(content) : content);
  }
}

/** Each folder, and each file's hash and modification time, by path. */
export async function describeTree(top: string): Promise<Record<string, string>> {
  const tree: Record<string, string> = {};
  for (const path of await readdir(top, { recursive: true })) {
    const stats = await stat(join(top, path), { bigint: true });
    tree[path] = stats.isFile() ? `${await hashFile(join(top, path))} ${stats.mtimeMs}` : 'folder';
  }
  return tree;
}

export async function hashFile(path: string): Promise<string> {
  return createHash('sha256')
    .update(await readFile(path))
    .digest('hex');
}

/** The paths of one kind of object in a provider's folder. */
export async function objectFiles(folder: string, kind: string): Promise<string[]> {
  const entries = await readdir(join(folder, kind), { recursive: true, withFileTypes: true });
  return entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
}

export async function flipBits(folder: string, kind: string): Promise<void> {
  for (const path of await objectFiles(folder, kind)) {
    const bytes = await readFile(path);
    const middle = bytes.length >> 1;
    bytes.writeUInt8(bytes.readUInt8(middle) ^ 1, middle);
    await writeFile(path, bytes);
  }
}
