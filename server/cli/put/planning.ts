import { quote, StrewError, sum, type Vault } from '../../../web/engine/index.ts';
import { cacheFolder } from '../cache-folder.ts';
import { emptyScan, scanFile, walkFolder } from '../local/scan.ts';
import { type Batch, type Findings, inBatches, notingAbsent, SOURCES_AT_ONCE } from './batches.ts';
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

/** It walks the folder only as far as the first batch. */
export async function planFolder(
  vault: Vault,
  source: string,
  path: string,
  exclude: readonly string[],
  options: PutOptions,
  batchSize = SOURCES_AT_ONCE,
): Promise<Plan> {
  const scanOptions = { exclude, ownFolders: foldersOf(vault, options) };
  const scan = emptyScan();
  const findings: Findings = { skipped: scan.skipped, notes: scan.notes, excluded: 0, absent: [] };
  const walk = walkFolder(source, path, scan, options.signal, scanOptions);
  const batches = inBatches(
    options.delete ? notingAbsent(walk, vault, findings.absent) : walk,
    scan,
    findings,
    // A folder that takes another name takes all that is in it along.
    options.onClash ? Infinity : batchSize,
  );
  const first = (await batches.next()).value as Batch;
  if (!options.allowEmpty && first.sources.every(({ type }) => type !== 'file'))
    await refuseEmpty(vault, source, findings, options);
  const { sources, clashes } = await settleClashes(vault, first.sources, options);
  first.sources = sources;
  const waiting = [first];
  async function* all(): AsyncGenerator<Batch> {
    // Taken out, or it would stay in memory to the end.
    yield waiting.pop() as Batch;
    yield* batches;
  }
  return {
    source,
    path: path === '' ? path : (sources[0]?.path ?? path),
    clashes,
    batches: all(),
    findings,
    async measure(onBytes, signal) {
      const sized = emptyScan();
      for await (const _ of walkFolder(source, path, sized, signal, scanOptions)) {
        onBytes(sum(sized.sources.splice(0).map((it) => (it.type === 'file' ? it.size : 0))));
        sized.excluded.length = 0;
      }
    },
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
function foldersOf(vault: Vault, { cache }: PutOptions): string[] {
  const folders = vault.providerConfigs.flatMap((it) => (it.type === 'folder' ? it.path : []));
  return [...folders, cacheFolder(cache)];
}
