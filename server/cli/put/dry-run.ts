import { formatBytes, isWithin, quote, type Vault } from '../../../web/engine/index.ts';
import { note, printResult, warn } from '../output.ts';
import { type Method, type Plan, type PutOptions, uploadOptionsOf } from './plan.ts';
import { cannotStore, summarise } from './store.ts';

/** Lists what `store` would do. It changes nothing in the vault. */
export async function dryRun(
  vault: Vault,
  method: Method,
  plan: Plan,
  options: PutOptions,
): Promise<void> {
  const { inTheWay = [], gone = [] } = (await plan.leftovers?.()) ?? {};
  const trashed = [...inTheWay, ...(options.delete ? gone : [])].map(({ path }) => path);
  const paths = { new: [] as string[], changed: [] as string[] };
  const failed = [...plan.skipped];
  let [unchangedFiles, newBytes] = [0, 0];
  const previews = vault.previewUpload(plan.sources, uploadOptionsOf(method, plan, options));
  for await (const { source, state, cause } of previews) {
    const { path } = source;
    if (cause && path === plan.path) throw cannotStore(plan.source, path, cause);
    if (cause && !inTheWay.some((it) => isWithin(path, it.path))) failed.push({ path, cause });
    else if (source.type === 'folder') continue;
    else if (state === 'unchanged' || state === 'behind') unchangedFiles += 1;
    else {
      paths[state === 'changed' || state === 'attributes' ? 'changed' : 'new'].push(path);
      if (state !== 'attributes') newBytes += source.size;
    }
  }
  for (const sentence of plan.notes) note(sentence);
  for (const it of failed) warn(`Would skip ${quote(it.path)}: ${it.cause}.`);
  const kinds = { newFiles: paths.new.length, changedFiles: paths.changed.length, unchangedFiles };
  const excluded = plan.excluded.length;
  const listed = Object.entries({ ...paths, trash: trashed }).flatMap(([what, list]) =>
    list.sort().map((path) => `${what.padEnd(8)} ${path}`),
  );
  await printResult(
    options,
    { path: plan.path, dryRun: true, ...paths, ...kinds, newBytes, excluded, trashed, failed },
    [
      ...listed,
      summarise({ ...kinds, skipped: failed.length, excluded, trashed: trashed.length }),
      `It would send up to ${formatBytes(newBytes)}. Nothing was changed.`,
    ],
  );
}
