import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Totals } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { lossOf } from '../words.ts';

const STANDINGS = {
  safe: ['good', ShieldCheck, 'Safe'],
  weakened: ['warn', ShieldAlert, 'Weakened'],
  atRisk: ['warn', ShieldAlert, 'At risk'],
  unreadable: ['bad', ShieldX, 'Unreadable'],
} as const;

interface Props {
  totals: Pick<Totals, 'survivesNow' | 'isWeakened'>;
  /** Writes the figure out, where there is room. A finger cannot reach a tooltip. */
  isExplained?: boolean;
}

export function HealthBadge({ totals, isExplained }: Props): ReactNode {
  if (totals.survivesNow === Infinity)
    return <span title="Empty, so it lasts as long as the vault">–</span>;
  const [tone, Icon, word] = STANDINGS[standingOf(totals)];
  const figure = figureOf(totals.survivesNow);
  return (
    <>
      <span className={`badge tone-${tone}`} title={figure}>
        <Icon size={14} />
        {word}
      </span>
      {isExplained && <p>{figure}.</p>}
    </>
  );
}

function standingOf({ survivesNow, isWeakened }: Props['totals']): keyof typeof STANDINGS {
  if (survivesNow < 0) return 'unreadable';
  if (survivesNow === 0) return 'atRisk';
  return isWeakened ? 'weakened' : 'safe';
}

function figureOf(survives: number): string {
  if (survives < 0) return `Needs ${count(-survives, 'more share')} than can be read now`;
  return survives === 0 ? 'Readable, but survives no further loss' : `Survives ${lossOf(survives)}`;
}
