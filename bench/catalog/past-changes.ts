import { at, range, sum } from '../../web/engine/util/index.ts';
import type { Vault } from '../../web/engine/vault.ts';
import { exactly, type Measurements } from '../harness/report.ts';
import { sourceOf } from './fill.ts';
import { checkFile, type MemoryVault, store, withMemoryVault } from './memory-vault.ts';

/** What many small changes leave behind: before a collection, after it, and for ever. */
export function measurePastChanges(changes: number): Promise<Measurements> {
  const indices = range(0, changes);
  return withMemoryVault([sourceOf(changes)], {}, async (filled) => {
    const { vault } = filled;
    const atFirst = await erasedCatalogBytes(filled);
    for (const i of indices) await vault.makeFolder(`folder/${i}`);
    const afterFolders = await erasedCatalogBytes(filled);

    for (const i of indices) await store(vault, [sourceOf(i)]);
    const before = await verifyRequests(filled, changes);
    await collect(vault, { now: false });
    const after = await verifyRequests(filled, changes);
    for (const i of indices) await checkFile(vault, sourceOf(i).path, i);
    const afterPuts = await erasedCatalogBytes(filled);

    const results = [
      exactly('verify-quick-before-gc', { changes }, before, 'requests'),
      exactly('verify-quick-after-gc', { changes }, after, 'requests'),
      exactly('kept-per-new-folder', { changes }, (afterFolders - atFirst) / changes, 'bytes'),
      exactly('kept-per-small-put', { changes }, (afterPuts - afterFolders) / changes, 'bytes'),
    ];
    return { results, ratios: {} };
  });
}

/** From a new device, opening included. */
async function verifyRequests(
  { providers, openCold }: MemoryVault,
  files: number,
): Promise<number> {
  const requests = (): number => sum(providers.map((it) => it.requests));
  const before = requests();
  const vault = await openCold();
  const report = await vault.verify({ depth: 'quick' }).finally(() => vault.close());
  if (report.verdict !== 'sound' || report.files.total !== files)
    throw new Error('The vault is not as it was stored.');
  return requests() - before;
}

/** Removes everything, erases history, and gives the bytes that one provider's catalog still has. */
async function erasedCatalogBytes({ vault, providers }: MemoryVault): Promise<number> {
  for (const entry of await vault.list()) await vault.remove(entry);
  await collect(vault, { now: true });
  const provider = at(providers, 0);
  if (provider.namesOf('packs').length > 0) throw new Error('The collector has left packs.');
  return sum(provider.namesOf('records').map((name) => provider.objects.get(name)?.length ?? 0));
}

async function collect(vault: Vault, options: { now: boolean }): Promise<void> {
  const { left } = await vault.gc(options);
  if (left.length > 0) throw new Error(left.join(' '));
}
