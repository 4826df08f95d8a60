import { lazy, type ReactNode, Suspense } from 'react';
import { MaintenanceNotices } from '../host/maintenance-notices.tsx';
import { usePage } from '../shell/pages.tsx';
import { useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import type { Access } from './access.ts';
import { FailedScreen } from './failed-screen.tsx';
import { KitNotices } from './kit-notices.tsx';
import { PassphraseScreen } from './passphrase-screen.tsx';
import { WelcomeScreen } from './welcome-screen.tsx';

const loadSetup = () => import('../setup/setup-view.tsx');
const SetupView = lazy(async () => ({ default: (await loadSetup()).SetupView }));
const KitStep = lazy(async () => ({ default: (await loadSetup()).KitStep }));
const PairingScreen = lazy(async () => ({
  default: (await import('./pairing-screen.tsx')).PairingScreen,
}));

/** The page that the address names or, until a vault is open, the screen that opens one. */
export function VaultView({ access }: { access: Access }): ReactNode {
  const stage = useStore(access.stage);
  const { Content } = usePage();
  const offer = useAddressPart('pair');
  // Back leads from the new vault’s kit to the wizard’s addresses, and must not skip the kit.
  if (useAddressPart('setup') && stage.name !== 'created') {
    return (
      <Suspense>
        <SetupView access={access} />
      </Suspense>
    );
  }
  if (offer) return <PairingScreen key={offer} access={access} offer={offer} />;
  switch (stage.name) {
    case 'opening':
      return (
        <p className="opening" role="status">
          Opening your vault…
        </p>
      );
    case 'welcome':
      return <WelcomeScreen access={access} isSecretRefused={stage.isSecretRefused} />;
    case 'passphrase':
      return <PassphraseScreen access={access} stage={stage} />;
    case 'failed':
      return <FailedScreen access={access} error={stage.error} />;
    case 'created':
      return (
        <Suspense>
          <KitStep
            vault={stage.opened.vault}
            keptKit={stage.opened.keptKit}
            codingError={stage.codingError}
            onDone={access.enter}
          />
        </Suspense>
      );
    case 'open':
      return (
        <>
          <KitNotices access={access} />
          <MaintenanceNotices />
          {Content && <Content />}
        </>
      );
  }
}
