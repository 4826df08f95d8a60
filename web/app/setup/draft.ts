import type { ProbeReport, ProviderConfig } from '../../engine/index.ts';
import { Store } from '../state/store.ts';
import type { Plan } from './plan.ts';

export interface Added {
  config: ProviderConfig;
  /** Absent for one that came from the host's providers file. */
  report?: ProbeReport;
}

export interface Draft {
  added: Added[];
  plan?: Plan | undefined;
  /** What the provider form holds, by field. */
  typed: Record<string, string>;
}

/**
 * What has been entered for a new vault. It outlasts the wizard's screens, so that Back and other
 * pages lose nothing. It holds credentials, so it is only ever in memory.
 */
export const draft = new Store<Draft>({ added: [], typed: {} });

export function changeDraft(change: Partial<Draft>): void {
  draft.set({ ...draft.get(), ...change });
}

export function discardDraft(): void {
  draft.set({ added: [], typed: {} });
}

addEventListener('beforeunload', (event) => {
  if (draft.get().added.some(({ report }) => report)) event.preventDefault();
});
