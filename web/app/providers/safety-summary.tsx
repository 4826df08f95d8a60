import type { ReactNode } from 'react';
import { SafetyBanner } from '../health/safety-banner.tsx';
import { useSafety } from '../health/use-safety.ts';
import { useLinkWith } from '../state/address.ts';

/** Beside every page. The next step leads to Health, where it is taken. */
export function SafetySummary(): ReactNode {
  const safety = useSafety();
  const health = useLinkWith('view', 'health');
  const words = safety.error === undefined ? safety.value?.next?.words : 'See why.';
  return (
    <SafetyBanner safety={safety}>
      {words && (
        <a className="lone-link" href={health}>
          {words}
        </a>
      )}
    </SafetyBanner>
  );
}
