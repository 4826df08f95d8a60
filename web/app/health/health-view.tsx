import './health.css';
import { type ReactNode, useEffect } from 'react';
import { useSurvival, useUsage, useVaultStatus } from '../drive/use-vault.ts';
import { HostCard } from '../host/host-card.tsx';
import { useStore } from '../state/store.ts';
import { CheckCard } from './check-card.tsx';
import { FreeSpace } from './free-space.tsx';
import { useLastVerify } from './last-verify.tsx';
import { useMaintenance } from './maintenance.ts';
import { PassphraseCard } from './passphrase-card.tsx';
import { ProviderHealth } from './provider-health.tsx';
import { RealVaultCard } from './real-vault-card.tsx';
import { RecodeCard } from './recode-card.tsx';
import { SafetyCard } from './safety-card.tsx';
import { SurvivalCard } from './survival-card.tsx';

export function HealthView(): ReactNode {
  const maintenance = useMaintenance();
  const report = useStore(maintenance.report);
  const { providers, problems } = useVaultStatus();
  const faults = [providers.flatMap(({ label, fault }) => [label, fault]), problems.length].join();
  const { survives, limitedBy, isWeakened } = useSurvival().value ?? {};
  const space = useUsage().value?.space;
  const last = useLastVerify();
  const { time, repairedTime } = last.value ?? {};
  // biome-ignore lint/correctness/useExhaustiveDependencies: an update lists every provider, so only these changes cause one
  useEffect(
    () => void maintenance.updateReport(),
    [maintenance, faults, survives, limitedBy, isWeakened, time, repairedTime],
  );
  return (
    <div className="health">
      <h1 className="page-title">Health</h1>
      <SafetyCard report={report} />
      <div className="health-columns">
        <div className="health-column">
          <RealVaultCard report={report} />
          <CheckCard report={report} last={last} />
          <ProviderHealth report={report} />
        </div>
        <div className="health-column">
          <SurvivalCard report={report} />
          <RecodeCard />
          <FreeSpace space={space} />
          <PassphraseCard />
          <HostCard />
        </div>
      </div>
    </div>
  );
}
