import {
  type ProviderConfig,
  quote,
  StrewError,
  sum,
  type Vault,
} from '../../../web/engine/index.ts';
import { createPrivateFolder, ignoringSystemErrors } from '../../node/util/files.ts';
import { cacheFolder } from '../cache-folder.ts';
import { emptyScan, scanFile, walkFolder } from '../local/scan.ts';
import {
  type Batch,
  type Findings,
  inBatches,
  noteAbsent,
  SOURCES_AT_ONCE,
  type Walked,
} from './batches.ts';
import { type Plan, type PutOptions, settleClashes } from './plan.ts';

export async function planFile(
  vault: Vault,
  source: string,
  path: string,
  options: PutOptions,
): Promise<Plan> {
  const scan = await scanFile(source, path);
  const { sources, clashes } = await settleClashes(vault, scan.sources, options);
  const findings = { skipped: [], notes: scan.notes, excluded: 0, absent: [] };
  const batches = [{ sources, isLast: true }];
  return { source, path: sources[0]?.path ?? path, clashes, batches, findings };
}

/**
 * Starts to walk the folder, as far as the first batch, and gives the function that makes the plan
 * once the vault is open.
 */
export function startPlanning(
  { source, path, exclude }: { source: string; path: string; exclude: readonly string[] },
  providers: readonly ProviderConfig[],
  options: PutOptions,
  batchSize = SOURCES_AT_ONCE,
): (vault: Vault) => Promise<Plan> {
  const scanOptions = { exclude, ownFolders: ownFoldersOf(providers, options) };
  const scan = emptyScan();
  const findings: Findings = { skipped: scan.skipped, notes: scan.notes, excluded: 0, absent: [] };
  const walk = walkFolder(source, path, scan, options.signal, scanOptions);
  // A folder that takes another name takes all that is in it along.
  const batches = inBatches(walk, scan, findings, options.onClash ? Infinity : batchSize);
  // The walk can leave out the cache only if that is there already.
  const starting = createPrivateFolder(cacheFolder(options.cache))
    .catch(ignoringSystemErrors)
    .then(() => batches.next());
  // It is thrown when the plan is made.
  starting.catch(() => {});
  const measure: Plan['measure'] = async (onBytes, signal) => {
    const sized = emptyScan();
    for await (const _ of walkFolder(source, path, sized, signal, scanOptions)) {
      onBytes(sum(sized.sources.splice(0).map((it) => (it.type === 'file' ? it.size : 0))));
      sized.excluded.length = 0;
    }
  };
  return async (vault) => {
    const compare = async (batch: Walked): Promise<Walked> => {
      const folders = batch.folders.splice(0);
      if (options.delete) await noteAbsent(vault, folders, findings.absent);
      return batch;
    };
    const first = await compare((await starting).value as Walked);
    if (!options.allowEmpty && first.sources.every(({ type }) => type !== 'file'))
      await refuseEmpty(vault, source, findings, options);
    const { sources, clashes } = await settleClashes(vault, first.sources, options);
    first.sources = sources;
    async function* all(): AsyncGenerator<Batch> {
      yield first;
      for await (const batch of batches) yield compare(batch);
    }
    const top = path === '' ? path : (first.sources[0]?.path ?? path);
    return { source, path: top, clashes, batches: all(), findings, measure };
  };
}

/** A mount point without its disk looks like a folder from which everything was deleted. */
async function refuseEmpty(
  vault: Vault,
  source: string,
  { absent }: Findings,
  { signal }: PutOptions,
): Promise<void> {
  if ((await vault.ancestry.leftovers(absent, signal)).entries.length === 0) return;
  throw new StrewError(
    'invalid',
    `${quote(source)} has no files, as when a disk is not mounted, so nothing was changed. ` +
      'Add --allow-empty to move all that it had to the trash.',
  );
}

/** Those that would make the vault store itself. */
function ownFoldersOf(providers: readonly ProviderConfig[], { cache }: PutOptions): string[] {
  const folders = providers.flatMap((it) => (it.type === 'folder' ? it.path : []));
  return [...folders, cacheFolder(cache)];
}
