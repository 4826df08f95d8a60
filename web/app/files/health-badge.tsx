import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Totals } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { lossOf } from '../words.ts';

export function HealthBadge({
  totals: { survivesNow, isWeakened },
}: {
  totals: Pick<Totals, 'survivesNow' | 'isWeakened'>;
}): ReactNode {
  if (survivesNow === Infinity)
    return <span title="Empty, so it lasts as long as the vault">–</span>;
  if (survivesNow < 0) {
    return (
      <span className="badge tone-bad" title={`Needs ${count(-survivesNow, 'more provider')}`}>
        <ShieldX size={14} />
        Too few shares
      </span>
    );
  }
  if (survivesNow === 0) {
    return (
      <span className="badge tone-warn" title="Readable, but it needs every share that is left">
        <ShieldAlert size={14} />
        No more losses
      </span>
    );
  }
  return (
    <span
      className={isWeakened ? 'badge tone-warn' : 'badge tone-good'}
      title={`Survives ${lossOf(survivesNow)} now`}
    >
      {isWeakened ? <ShieldAlert size={14} /> : <ShieldCheck size={14} />}
      {count(survivesNow, 'loss', 'losses')}
    </span>
  );
}
