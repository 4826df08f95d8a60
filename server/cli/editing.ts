import {
  type Clash,
  count,
  type EditOptions,
  type MoveReport,
  quote,
  StrewError,
  type Vault,
} from '../../web/engine/index.ts';
import { PartlyDone } from './failures.ts';
import { keepHeapSmall } from './heap.ts';
import { printResult, warn } from './output.ts';
import { withStatus } from './progress.ts';
import { type VaultOptions, warnOfAbsentProviders } from './vault-access.ts';

/** Runs a change under a progress bar, and waits until every provider that answers has it. */
export async function edit<Result>(
  vault: Vault,
  change: (options: EditOptions) => Promise<Result>,
  onCommit?: EditOptions['onCommit'],
): Promise<Result> {
  keepHeapSmall();
  const result = await withStatus((show) =>
    change({
      onCommit,
      onProgress: ({ done, total }) =>
        show(done / (total || 1), `${done} of ${count(total, 'entry', 'entries')}`),
    }),
  );
  await vault.settled();
  warnOfAbsentProviders(vault);
  return result;
}

/** For a command without --on-clash. */
export function refuseClash({ path, existing }: Clash): never {
  throw new StrewError(
    'exists',
    `There is already a ${existing.type} ${quote(path)}, so nothing was changed. Choose with --on-clash.`,
  );
}

export async function printMoves(
  options: VaultOptions,
  verb: 'Moved' | 'Copied' | 'Restored',
  report: MoveReport,
): Promise<void> {
  const { moved, skipped, doubtful } = report;
  const lines = moved.map(({ from, to, type, isMerged }) => {
    const merged = type === 'file' ? ', as its new version' : ', merging the two';
    return `${verb} ${quote(from)}${from === to ? '' : ` to ${quote(to)}`}${isMerged ? merged : ''}.`;
  });
  for (const path of skipped) lines.push(`Skipped ${quote(path)}: its name is taken.`);
  const result = {
    [verb === 'Copied' ? 'copied' : 'moved']: moved.map(({ from, to, type, isMerged }) => ({
      from,
      to,
      type,
      merged: isMerged,
    })),
    skipped,
    failed: doubtful.map((path) => ({ path, cause: 'another device deleted it at the same time' })),
  };
  await printResult(options, result, lines.length > 0 ? lines : ['It is there already.']);
  for (const path of doubtful) warn(`${quote(path)} may be lost.`);
  if (doubtful.length > 0) {
    throw new PartlyDone(
      `Another device deleted ${count(doubtful.length, 'file')} at the same time.`,
    );
  }
}
