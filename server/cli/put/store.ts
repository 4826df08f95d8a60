import {
  type Coding,
  count,
  type Entry,
  formatBytes,
  piecesNeeded,
  quote,
  StrewError,
  schemeById,
  TooFewProvidersError,
  type Upload,
  type UploadProgress,
  type Vault,
} from '../../../web/engine/index.ts';
import { codingJson, formatCoding, formatLosses } from '../coding-text.ts';
import { PartlyDone } from '../failures.ts';
import { note, printResult, warn } from '../output.ts';
import { type Progress, withProgress } from '../progress.ts';
import { listFaults, warnOfAbsentProviders } from '../vault-access.ts';
import {
  countStrangers,
  type Method,
  type Plan,
  type PutOptions,
  uploadOptionsOf,
} from './plan.ts';

export async function store(
  vault: Vault,
  method: Method,
  plan: Plan,
  options: PutOptions,
): Promise<void> {
  const { coding } = method;
  const { source, path, clashes } = plan;
  const { onClash, signal } = options;
  const replaced = await trash(vault, (await plan.leftovers?.())?.inTheWay);
  const upload = vault.upload(plan.sources, uploadOptionsOf(method, plan, options));
  const survives = await withProgress(
    () => progressOf(upload),
    () => finish(vault, upload),
  );
  signal.throwIfAborted();
  const progress = upload.progress();
  const { storedFiles: files, storedBytes: bytes, reusedBytes, skipped: refused } = progress;
  const whole = refused.find((it) => it.path === path);
  if (whole) throw cannotStore(source, path, whole.cause);
  if (options.delete) await vault.refresh();
  const gone = options.delete ? await trash(vault, (await plan.leftovers?.())?.gone) : [];
  const trashed = [...replaced, ...gone].sort();
  const strangers = options.delete && !onClash ? await countStrangers(vault, path, plan) : 0;
  if (strangers > 0) {
    note(
      `Kept ${count(strangers, 'file')} that ${quote(source)} does not have: --delete takes only ` +
        'what this device remembers storing.',
    );
  }
  for (const sentence of plan.notes) note(sentence);
  const skipped = [...plan.skipped, ...refused];
  for (const it of skipped) warn(`Skipped ${quote(it.path)}: ${it.cause}.`);
  const { notCurrent } = progress;
  for (const it of notCurrent) warn(`${quote(it)} is newer in the vault, and stays current there.`);
  if (survives < coding.r) warnOfLowSurvival(vault, upload, survives);
  else warnOfAbsentProviders(vault);
  const { newBytes, duplicateBytes, newFiles, changedFiles, unchangedFiles } = progress;
  const kinds = { newFiles, changedFiles, unchangedFiles };
  const excluded = plan.excluded.length;
  const lines = [
    reusedBytes > 0 && `Resumed an earlier upload, which had sent ${formatBytes(reusedBytes)}.`,
    clashes.length > 0 && `The vault had ${count(clashes.length, 'name')} already: ${onClash}.`,
    plan.sources.length === 0 && clashes.length > 0
      ? 'Stored nothing.'
      : `Stored ${quote(path || '/')}: ${count(files, 'file')}, ${formatBytes(bytes)} ` +
        `(${formatCoding(coding)}). It survives ${formatLosses(survives)}.`,
    plan.sources.length > 0 &&
      summarise({ ...kinds, skipped: skipped.length, excluded, trashed: trashed.length }),
    ...describeDeduplication(coding, progress),
    notCurrent.length > 0 &&
      `${count(notCurrent.length, 'file')} stayed an earlier version, since the vault has newer ` +
        'work. "strew versions PATH" lists both; --on-clash new-version makes yours current.',
  ];
  const sizes = { files, bytes, newBytes, duplicateBytes, reusedBytes, ...kinds, excluded };
  const failed = skipped.map(({ path, cause }) => ({ path, cause }));
  await printResult(
    options,
    { path, ...sizes, coding: codingJson(coding), survives, clashes, notCurrent, trashed, failed },
    lines.filter((it) => it !== false),
  );
  if (skipped.length > 0) {
    throw new PartlyDone(`Skipped ${count(skipped.length, 'entry', 'entries')}; stored the rest.`);
  }
}

type Counts = Pick<UploadProgress, 'newFiles' | 'changedFiles' | 'unchangedFiles'> &
  Record<'skipped' | 'excluded' | 'trashed', number>;

export function summarise(counts: Counts): string {
  const { newFiles, changedFiles, unchangedFiles, skipped, excluded, trashed } = counts;
  const others = Object.entries({ skipped, excluded, 'to the trash': trashed });
  const parts = [
    ...Object.entries({ new: newFiles, changed: changedFiles, unchanged: unchangedFiles }),
    ...others.filter(([, amount]) => amount > 0),
  ];
  return `${parts.map(([what, amount]) => `${amount.toLocaleString('en')} ${what}`).join(', ')}.`;
}

/** Gives their paths. */
async function trash(vault: Vault, entries: readonly Entry[] = []): Promise<string[]> {
  if (entries.length === 0) return [];
  await vault.trash.add(entries);
  await vault.settled();
  return entries.map(({ path }) => path);
}

function describeDeduplication(
  { scheme }: Coding,
  { newBytes, duplicateBytes, totalBytes }: UploadProgress,
): string[] {
  const { deduplication } = schemeById(scheme);
  if (deduplication === 'blocks' && newBytes > 0) {
    return [
      `${formatBytes(newBytes)} was sent whole. Storage that deduplicates keeps equal blocks once.`,
    ];
  }
  if (totalBytes === 0 || (!deduplication && duplicateBytes === 0)) return [];
  const percent = Number(((100 * newBytes) / totalBytes).toPrecision(3));
  return [
    `New: ${formatBytes(newBytes)} (${percent}%). Already in the vault: ${formatBytes(duplicateBytes)}.`,
  ];
}

export function cannotStore(source: string, path: string, cause: string): StrewError {
  return new StrewError('invalid', `Cannot store ${quote(source)} as ${quote(path)}: ${cause}.`);
}

function progressOf(upload: Upload): Progress {
  const { sentBytes, totalBytes } = upload.progress();
  return { doneBytes: sentBytes, totalBytes };
}

/** Returns how many losses the files survive. */
async function finish(vault: Vault, upload: Upload): Promise<number> {
  try {
    await upload.done;
  } catch (error) {
    throw error instanceof TooFewProvidersError ? withAdvice(error, vault, upload) : error;
  }
  return upload.settled;
}

function withAdvice(error: TooFewProvidersError, vault: Vault, upload: Upload): StrewError {
  const spare = error.available - piecesNeeded(upload.coding);
  // No threshold helps when it is the catalog that lacks providers.
  if (spare < 0 || error.available >= upload.threshold || vault.readOnly) return error;
  return new StrewError(
    error.code,
    `${error.message} With --threshold ${error.available} it can be stored now, and survives ` +
      `${formatLosses(spare)}.`,
    { cause: error },
  );
}

function warnOfLowSurvival(vault: Vault, upload: Upload, survives: number): void {
  // A provider that refused a pack and then took the record has no fault left to show.
  const refusals = upload.progress().lacking;
  const lacking = vault.providers.flatMap(({ label, fault }) => {
    const cause = fault ?? refusals.find(({ provider }) => provider === label)?.cause;
    return cause ? { label, fault: cause } : [];
  });
  const unlisted = vault.limits.providers - vault.providers.length;
  if (unlisted > 0) {
    lacking.push({ label: count(unlisted, 'provider'), fault: 'not in the providers file' });
  }
  const missing = lacking.length > 0 ? ` Missing: ${listFaults(lacking)}.` : '';
  warn(
    `What was stored survives ${formatLosses(survives)}, though its layout allows for ` +
      `${upload.coding.r}.${missing}`,
  );
}
