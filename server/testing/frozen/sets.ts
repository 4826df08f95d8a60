import { cp, readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ProvidersFile } from '../../../web/engine/index.ts';
import { at } from '../../../web/engine/util/lists.ts';
import { startNode } from '../../node/start-node.ts';
import { hashFile } from '../cli/trees.ts';

/** The sets that hold what contents.ts states. That of v2 is in format-2/. */
export const SETS = ['v1'];
export const NODES = ['node-1', 'node-2', 'node-3'];

export function setFolder(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}

/** Tests work on a copy, so that nothing writes to the set itself. */
export async function copyOfSet(name: string, scratch: string): Promise<string> {
  const copy = join(scratch, name);
  await cp(setFolder(name), copy, { recursive: true });
  return copy;
}

/** As sha256sum writes it, in the order of the paths. */
export async function hashList(folder: string): Promise<string> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((it) => it.isFile())
    .map((it) => relative(folder, join(it.parentPath, it.name)).replaceAll('\\', '/'));
  let list = '';
  for (const path of paths.sort()) list += `${await hashFile(join(folder, path))}  ${path}\n`;
  return list;
}

export async function readJson(...path: string[]) {
  return JSON.parse(await readFile(join(...path), 'utf8'));
}

/** Real nodes on the data folders of a copy, on free ports. */
export async function serveNodes(copy: string) {
  const nodes = await Promise.all(
    NODES.map((name) => startNode({ data: join(copy, 'nodes', name), port: 0 })),
  );
  return {
    nodes,
    /** A frozen kit, with the addresses that the nodes have now. */
    async kit(name: string) {
      const kit: ProvidersFile = await readJson(copy, name);
      const providers = kit.providers.map((it, i) => ({ ...it, url: at(nodes, i).url }));
      return { ...kit, providers };
    },
    close: async () => void (await Promise.all(nodes.map((node) => node.close()))),
  };
}
