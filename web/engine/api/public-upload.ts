import { StrewError } from '../errors.ts';
import type { Source } from '../transfer/index.ts';
import type { Vault } from '../vault.ts';
import type { UploadOptions, UploadReport } from './types.ts';

const PROGRESS_EVERY_MS = 250;

export async function upload(
  vault: Vault,
  given: readonly Source[],
  { scheme, k, r, z, threshold, onClash, onProgress, signal }: UploadOptions,
): Promise<UploadReport> {
  checkSources(given);
  if (onClash) await vault.refresh();
  const coding = vault.chooseCodingStrictly({ scheme, k, r, z }, (r) => `"r: ${r}"`);
  const sources = onClash ? await vault.clashes.resolve(given, onClash, { signal }) : given;
  const alwaysCurrent = onClash === 'new-version';
  const running = vault.upload(sources, {
    ...coding,
    threshold,
    signal,
    alwaysCurrent,
  });
  const show = (): void => {
    const { sentBytes, totalBytes } = running.progress();
    onProgress?.({ doneBytes: sentBytes, totalBytes });
  };
  const timer = setInterval(show, PROGRESS_EVERY_MS);
  try {
    const { storedBytes, skipped, notCurrent } = await running.done;
    const survives = await running.settled;
    show();
    const failed = skipped.map(({ path, cause }) => ({ path, cause }));
    const failedPaths = new Set(failed.map(({ path }) => path));
    const paths = sources.flatMap(({ type, path }) =>
      type === 'file' && !failedPaths.has(path) ? path : [],
    );
    const { lacking } = running.progress();
    return {
      paths,
      bytes: storedBytes,
      survives,
      failed,
      notCurrent: [...notCurrent],
      ...(lacking.length > 0 && { lacking }),
    };
  } finally {
    clearInterval(timer);
  }
}

/** A script has no compiler to do this, and a record with a size of 1.5 could never be read. */
function checkSources(sources: readonly Source[]): void {
  if (!Array.isArray(sources)) throw new StrewError('invalid', 'The sources must be an array.');
  const index = sources.findIndex((source) => !isSource(source));
  if (index < 0) return;
  throw new StrewError(
    'invalid',
    `Source ${index} needs a type and a path, and a file also a whole size, modified and read.`,
  );
}

function isSource(source: Source | undefined): boolean {
  if (typeof source?.path !== 'string') return false;
  if (source.type === 'folder') return true;
  const { type, size, modified, read } = source;
  const isSized = Number.isSafeInteger(size) && size >= 0;
  return type === 'file' && isSized && Number.isFinite(modified) && typeof read === 'function';
}
