import {
  type FolderSource,
  formatBytes,
  isWithin,
  quote,
  type Skipped,
  type Source,
  type Vault,
} from '../../../web/engine/index.ts';
import { note, printResult, warn } from '../output.ts';
import { inTheWayOf, type Method, type Plan, type PutOptions, uploadOptionsOf } from './plan.ts';
import { cannotStore } from './sender.ts';
import { summarise } from './store.ts';

/** Lists what `store` would do. It changes nothing in the vault. */
export async function dryRun(
  vault: Vault,
  method: Method,
  plan: Plan,
  options: PutOptions,
): Promise<void> {
  const { findings } = plan;
  const paths = { new: [] as string[], changed: [] as string[] };
  const changedFolders: string[] = [];
  const refused = new Map<Source, string>();
  let [unchangedFiles, newBytes] = [0, 0];
  const uploadOptions = uploadOptionsOf(method, plan, options);
  for await (const { sources } of plan.batches) {
    for await (const { source, state, cause } of vault.previewUpload(sources, uploadOptions)) {
      const { path } = source;
      if (cause && path === plan.path) throw cannotStore(plan.source, path, cause);
      if (cause) refused.set(source, cause);
      else if (source.type === 'folder') {
        if (state === 'changed' && (await changesAccess(vault, source))) changedFolders.push(path);
      } else if (state === 'unchanged' || state === 'behind') unchangedFiles += 1;
      else {
        paths[state === 'new' ? 'new' : 'changed'].push(path);
        if (state !== 'attributes') newBytes += source.size;
      }
    }
  }
  const inTheWay = await inTheWayOf(vault, [...refused.keys()], plan, options);
  const failed: Skipped[] = [...findings.skipped];
  for (const [source, cause] of refused) {
    const { path } = source;
    if (!inTheWay.some((it) => isWithin(path, it.path))) failed.push({ path, cause });
    else if (source.type === 'file') {
      paths.new.push(path);
      newBytes += source.size;
    }
  }
  const { entries: gone } = await vault.ancestry.leftovers(findings.absent, options.signal);
  const trashed = [...new Set([...inTheWay, ...gone].map(({ path }) => path))].sort();
  for (const sentence of findings.notes) note(sentence);
  for (const it of failed) warn(`Would skip ${quote(it.path)}: ${it.cause}.`);
  const kinds = { newFiles: paths.new.length, changedFiles: paths.changed.length, unchangedFiles };
  const { excluded } = findings;
  const changed = [...paths.changed.sort(), ...changedFolders.sort().map((it) => `${it}/`)];
  const listed = Object.entries({ new: paths.new, changed, trash: trashed }).flatMap(
    ([what, list]) => list.sort().map((path) => `${what.padEnd(8)} ${path}`),
  );
  const lists = { ...paths, changedFolders, trashed, failed };
  await printResult(
    options,
    { path: plan.path, dryRun: true, ...lists, ...kinds, newBytes, excluded },
    [
      ...listed,
      summarise({ ...kinds, skipped: failed.length, excluded, trashed: trashed.length }),
      `It would send up to ${formatBytes(newBytes)}. Nothing was changed.`,
    ],
  );
}

/** A folder's time changes with every entry, and so is not worth a line. */
async function changesAccess(vault: Vault, folder: FolderSource): Promise<boolean> {
  const stored = await vault.find(folder.path);
  const names = ['mode', 'uid', 'gid'] as const;
  return names.some((name) => folder[name] !== undefined && folder[name] !== stored?.[name]);
}
