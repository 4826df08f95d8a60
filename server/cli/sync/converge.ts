import {
  type ListedVersion,
  planFolderModes,
  planSync,
  rehearse,
} from '../../../web/engine/index.ts';
import type { Report } from './report.ts';
import { Round } from './round.ts';
import { type Pair, readContents, survey } from './survey.ts';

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

/** Reports what `converge` would do if every step succeeded. It spoils the pair's state in memory. */
export async function foresee(pair: Pair, report: Report, mayDeleteMost: boolean): Promise<void> {
  const { listings } = await survey(pair, report, mayDeleteMost);
  for (const { path, here, there } of planFolderModes(listings)) {
    if (here) report.add('make-folder', path);
    if (there) report.add('upload-folder', path);
  }
  for (let rounds = 1; rounds <= MOST_ROUNDS; rounds++) {
    const steps = planSync(listings);
    if (steps.length === 0) return;
    for (const step of steps) {
      report.addPlanned(step);
      // A planned version has its content, and so is never read.
      rehearse(listings, step, (made) => made as ListedVersion);
    }
    await readContents(pair, listings, report);
  }
}
