import { writeFile } from 'node:fs/promises';
import { onTestFinished } from 'vitest';
import type { ProviderConfig } from '../../../web/engine/index.ts';
import { startTestNodes, type TestNode } from '../nodes.ts';
import { scratchFolder } from '../scratch.ts';
import { Strew } from './strew.ts';

export const DISKS = ['disk-1', 'disk-2', 'disk-3', 'disk-4', 'disk-5', 'disk-6'] as const;

export async function strewWith(providers: readonly ProviderConfig[]): Promise<Strew> {
  const strew = new Strew(await scratchFolder(), { STREW_PROVIDERS: 'providers.json' });
  await writeFile(strew.path('providers.json'), JSON.stringify({ providers }));
  return strew;
}

/** Six folder providers that do not exist yet. */
export function strewWithFolders(): Promise<Strew> {
  return strewWith(DISKS.map((path) => ({ type: 'folder', path })));
}

export async function vaultOnFolders(): Promise<Strew> {
  const strew = await strewWithFolders();
  await strew.ok('init', '--keyless');
  return strew;
}

export async function vaultOnNodes(): Promise<{ strew: Strew; nodes: TestNode[] }> {
  const { nodes, configs, close } = await startTestNodes(6);
  onTestFinished(close);
  const strew = await strewWith(configs);
  await strew.ok('init', '--keyless');
  return { strew, nodes };
}
