import type { ReactNode } from 'react';
import { count, type VerifyReport } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';
import { useStore } from '../state/store.ts';
import { useMaintenance } from './maintenance.ts';
import { SafetyBanner } from './safety-banner.tsx';
import { useSafety } from './use-safety.ts';

/** The top of the health page. */
export function SafetyCard({ report }: { report: VerifyReport | undefined }): ReactNode {
  const maintenance = useMaintenance();
  const isBusy = useStore(maintenance.task) !== undefined;
  const safety = useSafety(report?.verdict === 'damaged');
  const { next } = safety.value ?? {};
  const lost = report?.files.bySurvival.reduce(
    (sum, it) => sum + (it.survives < 0 ? it.files : 0),
    0,
  );
  return (
    <section className="safety-card" aria-label="Safety">
      <SafetyBanner safety={safety}>
        {safety.error !== undefined && <Cause error={safety.error} />}
        {!!lost && <p>{count(lost, 'file')} cannot be read in full now.</p>}
        {safety.value && (
          <div className="actions">
            <p>
              <b>Next:</b> {next?.words ?? 'There is nothing to do.'}
            </p>
            {next?.task && (
              <button
                type="button"
                className="button primary"
                disabled={isBusy}
                onClick={() =>
                  next.task === 'repair' ? maintenance.repair() : maintenance.verify('quick')
                }
              >
                {next.task === 'repair' ? 'Repair now' : 'Check now'}
              </button>
            )}
          </div>
        )}
      </SafetyBanner>
    </section>
  );
}
