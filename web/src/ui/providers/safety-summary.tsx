import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import { count } from '../../engine/util/text.ts';
import type { DriveState } from '../drive/drive.ts';
import type { Totals } from '../drive/survey.ts';
import { useLinkWith } from '../state/address.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { lossOf } from '../words.ts';

const ICONS = { good: ShieldCheck, warn: ShieldAlert, bad: ShieldX };

interface Props {
  state: DriveState;
  online: number;
  neededToOpen: number;
}

/** One line on the weakest file in the vault. */
export function SafetySummary(props: Props): ReactNode {
  const { survey } = props.state;
  const { value: totals } = useLoaded(useCallback(() => survey.totalsBelow(''), [survey]));
  const health = useLinkWith('view', 'health');
  if (!totals) return <p className="safety tone-plain">Checking your files…</p>;
  const [tone, text] = judge(totals, props);
  const Icon = ICONS[tone];
  // With every provider online, only a repair will make them whole again.
  const needsRepair = totals.isWeakened && props.online === props.state.providers.length;
  return (
    <p className={`safety tone-${tone}`} role="status">
      <Icon size={22} />
      <span>
        {text}
        {needsRepair && (
          <>
            . <a href={health}>Repair them</a>
          </>
        )}
      </span>
    </p>
  );
}

function judge(
  { survivesNow, isWeakened }: Totals,
  { state, online, neededToOpen }: Props,
): [keyof typeof ICONS, string] {
  const ofFiles = survivesNow === Infinity ? state.coding.r : survivesNow;
  // A file is no use without the vault's key, which is shared out too.
  const spare = Math.min(ofFiles, online - neededToOpen);
  if (spare < 0) return ['bad', `Reading every file needs ${count(-spare, 'more provider')}`];
  if (spare === 0) return ['warn', 'Your files can be read, but some survive no further loss'];
  const isWhole = !isWeakened && online === state.providers.length;
  if (isWhole) return ['good', `Your files survive ${lossOf(spare)}`];
  return ['warn', `Your files still survive ${lossOf(spare)}`];
}
