import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Survival } from '../../engine/index.ts';
import { describeVaultSurvival } from '../../engine/index.ts';

const ICONS = { good: ShieldCheck, warn: ShieldAlert, bad: ShieldX };

interface Props {
  survival: Survival;
  /** Whether something is wrong that leaves the figure as it is, such as a spare being away. */
  hasTrouble: boolean;
  role?: 'status';
  children?: ReactNode;
}

/** The vault's survival figure, as every screen words it. */
export function SurvivalLine({ survival, hasTrouble, role, children }: Props): ReactNode {
  const isWeakened = survival.isWeakened || hasTrouble;
  const { survives } = survival;
  const tone = survives < 0 ? 'bad' : survives === 0 || isWeakened ? 'warn' : 'good';
  const Icon = ICONS[tone];
  return (
    <p className={`safety tone-${tone}`} role={role}>
      <Icon size={22} />
      <span>
        {describeVaultSurvival({ ...survival, isWeakened })}
        {children}
      </span>
    </p>
  );
}
