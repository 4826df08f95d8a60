import './health.css';
import { type ReactNode, useEffect } from 'react';
import type { Drive } from '../drive/vault-watch.ts';
import { useSurvival } from '../drive/use-vault.ts';
import { useStore } from '../state/store.ts';
import { CheckCard } from './check-card.tsx';
import { FreeSpace } from './free-space.tsx';
import { MaintenanceJob } from './maintenance.ts';
import { PassphraseCard } from './passphrase-card.tsx';
import { ProviderHealth } from './provider-health.tsx';
import { SurvivalCard } from './survival-card.tsx';

export function HealthView({ drive }: { drive: Drive }): ReactNode {
  const job = MaintenanceJob.of(drive);
  const report = useStore(job.report);
  const faults = JSON.stringify(useStore(drive.state).providers);
  const survival = JSON.stringify(useSurvival(drive).value);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it looks again when a provider or the figure changes
  useEffect(() => void job.glance(), [job, faults, survival]);
  return (
    <div className="health">
      <h1 className="page-title">Health</h1>
      <div className="health-columns">
        <div className="health-column">
          <CheckCard job={job} report={report} />
          <ProviderHealth drive={drive} job={job} report={report} />
        </div>
        <div className="health-column">
          <SurvivalCard report={report} />
          <FreeSpace drive={drive} />
          <PassphraseCard drive={drive} job={job} />
        </div>
      </div>
    </div>
  );
}
