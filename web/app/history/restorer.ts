import {
  count,
  type Entry,
  type HistoryRestoreReport,
  type PastVault,
  type Vault,
} from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { nameOfFolder, type Place } from '../files/places.ts';
import { askAboutClashes } from '../organise/clashes.tsx';
import { type Organiser, useOrganiser } from '../organise/organiser.ts';
import { revert } from '../organise/revert.ts';
import { type Overlays, type Toast, useOverlays } from '../state/overlays.ts';
import { useLasting } from '../state/use-lasting.ts';
import { nameOrCount } from '../words.ts';

/** Restores from history, in the organiser's queue, and offers to undo that. */
export class Restorer {
  readonly #vault: Vault;
  readonly #overlays: Overlays;
  readonly #organiser: Organiser;

  constructor(vault: Vault, overlays: Overlays, organiser: Organiser) {
    this.#vault = vault;
    this.#overlays = overlays;
    this.#organiser = organiser;
  }

  restore(past: PastVault, entries: Entry[], removeOthers = false): void {
    const { history } = this.#vault;
    this.#organiser.start({
      doing: 'Restoring',
      failure: `${namesOf(entries.map(({ path }) => path))} could not be restored`,
      entries,
      work: async (options) => {
        const { signal } = options;
        const clashes = await history.clashesOf(past, entries, { signal });
        const onClash = await askAboutClashes(this.#overlays, clashes, signal);
        const records: string[] = [];
        const onCommit = (id: string): void => void records.push(id);
        const asked = { ...options, onClash, removeOthers, onCommit };
        const report = await history.restore(past, entries, asked);
        const change = records.at(-1);
        if (change === undefined) return describe(report, false);
        const places = report.restored.map(({ to, type }) => ({ path: to, type }));
        return { ...describe(report, true), undo: () => this.#undo(change, places) };
      },
    });
  }

  #undo(change: string, places: Place[]): void {
    this.#organiser.start({
      doing: 'Undoing',
      failure: 'The restore could not be undone',
      entries: places,
      work: async (options) => {
        const added = await revert(this.#vault, change, places, options);
        if (added.length === 0) return { text: 'Undid the restore' };
        const what = namesOf(added.map(({ path }) => path));
        return { text: `Undid the restore, and moved ${what} to the trash` };
      },
    });
  }
}

function namesOf(paths: string[]): string {
  if (paths.includes('')) return 'all files';
  return nameOrCount(paths.map((path) => ({ name: nameOfFolder(path) })));
}

function describe(report: HistoryRestoreReport, isChanged: boolean): Toast {
  const { restored, removedFiles, skipped, lost, doubtful } = report;
  const isSame = skipped.length + lost.length === 0;
  const parts = [
    isChanged ? `Restored ${namesOf(restored.map(({ to }) => to))}` : 'Nothing was restored',
    !isChanged && isSame && 'since the vault has it as it was',
    removedFiles > 0 && `and removed ${count(removedFiles, 'newer file')}`,
    skipped.length > 0 && `skipping ${count(skipped.length, 'item')}`,
  ];
  const text = parts.filter(Boolean).join(', ');
  const troubles = [
    lost.length > 0 && `The data of ${namesOf(lost)} has been erased, and cannot come back.`,
    doubtful.length > 0 &&
      `Another device was erasing ${namesOf(doubtful)} at the same time. Verify the vault under Health.`,
  ].filter(Boolean);
  return troubles.length === 0 ? { text } : { text, error: new Error(troubles.join(' ')) };
}

export function useRestorer(): Restorer {
  return useLasting(Restorer, useVault(), useOverlays(), useOrganiser());
}
