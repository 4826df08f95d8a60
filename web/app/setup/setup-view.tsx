import { type ReactNode, useState } from 'react';
import type { Coding } from '../../engine/index.ts';
import type { Access } from '../access/access.ts';
import { linkWith } from '../state/address.ts';
import { useLeaveWarning } from '../state/use-leave-warning.ts';
import { PassphraseStep } from './passphrase-step.tsx';
import { codingOf, type Plan, planFor } from './plan.ts';
import { ProtectionStep } from './protection-step.tsx';
import { type Added, ProvidersStep } from './providers-step.tsx';
import type { StepName } from './step.tsx';

/** Everything up to creating the vault. Until then, what was typed is only in this page's memory. */
export function SetupView({ access }: { access: Access }): ReactNode {
  const [step, setStep] = useState<StepName>('Providers');
  const [added, setAdded] = useState<Added[]>([]);
  const [chosen, setChosen] = useState<Plan>();
  const providers = added.map(({ config }) => config);
  useLeaveWarning(added.length > 0);

  if (step === 'Providers') {
    return (
      <ProvidersStep
        added={added}
        onChange={(change) => {
          setAdded(change);
          setChosen(undefined);
        }}
        onBack={() => location.replace(linkWith('setup', ''))}
        onNext={() => setStep('Protection')}
      />
    );
  }
  const plan = chosen ?? planFor(providers.length);
  // The protection step offers only plans that fit.
  const coding = codingOf(providers.length, plan) as Coding;
  if (step === 'Protection') {
    return (
      <ProtectionStep
        providers={providers.length}
        plan={plan}
        coding={coding}
        onChange={setChosen}
        onBack={() => setStep('Providers')}
        onNext={() => setStep('Passphrase')}
      />
    );
  }
  const { k, r, chunking } = plan;
  return (
    <PassphraseStep
      k={k}
      onBack={() => setStep('Protection')}
      onCreate={(choices) =>
        access.create({ file: { providers }, k, r, coding, chunking, ...choices })
      }
    />
  );
}

// The last step loads with the others, so that it cannot fail to load once the vault is made.
export { KitStep } from './kit-step.tsx';
