import { type ReactNode, useEffect } from 'react';
import type { Coding } from '../../engine/index.ts';
import type { Access } from '../access/access.ts';
import { hostOfPage } from '../host/use-hosting.ts';
import { linkWith, useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { changeDraft, discardDraft, draft } from './draft.ts';
import { PassphraseStep } from './passphrase-step.tsx';
import { codingOf, planFor } from './plan.ts';
import { ProtectionStep } from './protection-step.tsx';
import { LEAST_PROVIDERS, ProvidersStep } from './providers-step.tsx';

/** Each step has an address, so that the browser's Back leads to the one before. */
function goTo(step: 'new' | 'protection' | 'passphrase'): void {
  location.assign(linkWith('setup', step));
}

/** Everything up to creating the vault. */
export function SetupView({ access }: { access: Access }): ReactNode {
  const step = useAddressPart('setup');
  const { added, plan: chosen, typed } = useStore(draft);
  const hosting = useStore(hostOfPage);
  const { name: stage } = useStore(access.stage);
  const host = hosting?.isVacant ? hosting.server : undefined;
  const providers = added.map(({ config }) => config);
  const isShort = providers.length < LEAST_PROVIDERS;
  useEffect(() => {
    // After a reload, or Back from the vault that the draft has become.
    if (isShort && step !== 'new')
      location.replace(linkWith('setup', stage === 'open' ? '' : 'new'));
  }, [isShort, step, stage]);
  useEffect(() => {
    const listed = host?.kit?.providers ?? [];
    if (draft.get().added.length === 0)
      changeDraft({ added: listed.map((config) => ({ config })) });
  }, [host]);

  if (isShort || (step !== 'protection' && step !== 'passphrase')) {
    return (
      <ProvidersStep
        added={added}
        typed={typed}
        host={host}
        onChange={(change) => changeDraft({ added: change(draft.get().added), plan: undefined })}
        onBack={() => {
          discardDraft();
          location.replace(linkWith('setup', ''));
        }}
        onNext={() => goTo('protection')}
      />
    );
  }
  const plan = chosen ?? planFor(providers.length);
  // The protection step offers only plans that fit.
  const coding = codingOf(providers.length, plan) as Coding;
  if (step === 'protection') {
    return (
      <ProtectionStep
        providers={providers.length}
        plan={plan}
        coding={coding}
        onChange={(next) => changeDraft({ plan: next })}
        onBack={() => goTo('new')}
        onNext={() => goTo('passphrase')}
      />
    );
  }
  const { k, r, chunking } = plan;
  return (
    <PassphraseStep
      k={k}
      isHosted={host !== undefined}
      onBack={() => goTo('protection')}
      onCreate={(choices) =>
        access
          .create({ file: { providers }, k, r, coding, chunking, ...choices })
          .then(discardDraft)
      }
    />
  );
}

// The last step loads with the others, so that it cannot fail to load once the vault is made.
export { KitStep } from './kit-step.tsx';
