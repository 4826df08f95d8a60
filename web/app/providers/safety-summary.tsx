import type { ReactNode } from 'react';
import { useSurvival } from '../drive/use-vault.ts';
import { useLinkWith } from '../state/address.ts';
import { SurvivalLine } from './survival-line.tsx';

/** One line on the weakest part of the vault. */
export function SafetySummary({ isAllOnline }: { isAllOnline: boolean }): ReactNode {
  const { value: survival, error } = useSurvival();
  const health = useLinkWith('view', 'health');
  if (error !== undefined) {
    return (
      <p className="safety tone-warn" role="status">
        <span>
          What your files survive is not known. <a href={health}>See Health</a>
        </span>
      </p>
    );
  }
  if (!survival) return <p className="safety tone-plain">Checking your files…</p>;
  // With every provider online, only a repair restores weakened files.
  const needsAction = survival.isWeakened && isAllOnline;
  return (
    <SurvivalLine survival={survival} hasTrouble={!isAllOnline} role="status">
      {needsAction && (
        <>
          . <a href={health}>{survival.limitedBy === 'links' ? 'See Health' : 'Repair them'}</a>
        </>
      )}
    </SurvivalLine>
  );
}
