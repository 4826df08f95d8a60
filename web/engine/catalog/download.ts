import { isUnreadable } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import type { Session } from '../membership/index.ts';
import type { Problem, TransferContext } from '../transfer/index.ts';
import { checkRange, type DownloadOptions, sliceExtents } from '../transfer/index.ts';
import type { Bytes } from '../util/index.ts';
import { getOrAdd, sum } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import type { FileVersion } from './changes.ts';
import type { ExtentRun } from './extent-list.ts';
import { downloadLocated, extentRunsOf } from './locate.ts';
import type { View } from './view.ts';

const MOST_PROBLEMS = 1000;

interface ReadingOptions extends DownloadOptions {
  /** Tries first where this view places the data, which no later change can have altered. */
  past?: View | undefined;
}

/**
 * Reads a range of the versions' bytes, or all of them. A range that lies outside throws at once.
 */
export function readRange(
  { session, catalog, context }: { session: Session; catalog: Catalog; context: TransferContext },
  versions: readonly FileVersion[],
  range: ByteRange | undefined,
  options: ReadingOptions,
): AsyncGenerator<Bytes> {
  const checked = checkRange(range, sum(versions.map(({ size }) => size)));
  return session.stream(options.signal, (signal) =>
    downloadVersions(catalog, context, versions, checked, { ...options, signal }),
  );
}

/**
 * A range of the versions' bytes, end to end. If a collector repacks them meanwhile, it reads the
 * catalog again and goes on from their new place.
 */
export async function* downloadVersions(
  catalog: Catalog,
  context: TransferContext,
  versions: readonly FileVersion[],
  { offset, length }: ByteRange,
  { past, ...options }: ReadingOptions,
): AsyncGenerator<Bytes> {
  let problems: Problem[] = [];
  const onProblem = (problem: Problem): void => {
    if (problems.length < MOST_PROBLEMS) problems.push(problem);
  };
  try {
    for (let starts = 1, done = 0; ; starts++) {
      const view = past ?? catalog.view;
      const rest = { offset: offset + done, length: length - done };
      const extents = sliceExtents(allRuns(view, versions), rest);
      try {
        for await (const bytes of downloadLocated(view, context, extents, {
          ...options,
          onProblem,
        })) {
          done += bytes.length;
          starts = 1;
          yield bytes;
        }
        return;
      } catch (error) {
        if (past && isUnreadable(error)) past = undefined;
        else if (!(await catalog.mayStartAfresh(view, error, starts))) throw error;
        // Packs that were collected are no damage.
        problems = [];
      }
    }
  } finally {
    for (const problem of problems) (options.onProblem ?? context.report)(problem);
  }
}

async function* allRuns(view: View, versions: readonly FileVersion[]): AsyncGenerator<ExtentRun> {
  for (const version of versions) {
    await view.data.breathe();
    yield* extentRunsOf(view, version);
  }
}

/** Files that share a stripe come together and in its order, so that one request serves them all. */
export function inStorageOrder<File extends FileVersion>(files: readonly File[]): File[] {
  const byStripe = new Map<string | undefined, File[]>();
  for (const file of files) getOrAdd(byStripe, file.extents[0]?.stripe, () => []).push(file);
  const offsetOf = ({ extents }: File): number => extents[0]?.offset ?? 0;
  return [...byStripe.values()].flatMap((group) => group.sort((a, b) => offsetOf(a) - offsetOf(b)));
}
