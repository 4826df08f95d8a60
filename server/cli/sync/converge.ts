import type { Report } from './report.ts';
import { type Pair, Round } from './round.ts';

/** Folders that change without pause would otherwise keep a sync going for ever. */
const MOST_ROUNDS = 8;

/** Runs rounds until one changes nothing. Gives the local folders. */
export async function converge(
  pair: Pair,
  report: Report,
  mayDeleteMost: boolean,
): Promise<ReadonlySet<string>> {
  for (let rounds = 1; ; rounds++) {
    report.failed.clear();
    // The user's consent is for what was missing when it was given.
    const round = await Round.plan(pair, report, mayDeleteMost && rounds === 1);
    if (!(await round.carryOut()) || rounds === MOST_ROUNDS) {
      await pair.vault.settled();
      return round.folders;
    }
  }
}
