import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import type { Access } from '../access/access.ts';
import { VaultView } from '../access/vault-view.tsx';
import { Dock } from '../drive/dock.tsx';
import { VaultActions } from '../drive/vault-actions.tsx';
import { SearchField } from '../files/search-field.tsx';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { ProvidersCard } from '../providers/providers-card.tsx';
import { onAddressChange, readAddressPart, useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { useOfflineCopy } from '../state/use-offline-copy.ts';
import { DriveProviders } from './drive-providers.tsx';
import { LAB, PAGES, PAGES_WITHOUT_VAULT, usePage } from './pages.tsx';
import { Shell } from './shell.tsx';
import { ViewLinks } from './view-links.tsx';

const LabView = lazy(async () => ({
  default: (await import('../../lab/ui/lab-view.tsx')).LabView,
}));

export function App({ access }: { access: Access }): ReactNode {
  const stage = useStore(access.stage);
  useOfflineCopy(stage.name === 'opening');
  const page = usePage();
  const opened = stage.name === 'open' ? stage.opened : undefined;
  const isSettingUp = useAddressPart('setup') !== '';
  const isPairing = useAddressPart('pair') !== '';
  // During set-up or pairing, the open vault's sidebar and actions would be mistaken for the new vault's.
  const showsDrive = opened && !isSettingUp && !isPairing;
  useEffect(() => {
    const follow = (): void => access.follow(readAddressPart('secret'));
    follow();
    // Pasting the right link into this tab changes only the fragment, and loads nothing.
    return onAddressChange(follow);
  }, [access]);
  return (
    <DriveProviders opened={opened}>
      <Shell
        sidebar={showsDrive && <Sidebar access={access} />}
        navigation={showsDrive ? <SearchField /> : <ViewLinks pages={PAGES_WITHOUT_VAULT} />}
        actions={showsDrive && <VaultActions access={access} />}
        dock={showsDrive && <Dock />}
      >
        {/* A page that fails to load must leave the way back to the files open. */}
        <CrashGuard key={page.view}>
          <Suspense
            fallback={
              <p className="opening" role="status">
                Loading…
              </p>
            }
          >
            {page === LAB ? (
              <LabView isOpening={stage.name === 'opening'} />
            ) : (
              <VaultView access={access} />
            )}
          </Suspense>
        </CrashGuard>
      </Shell>
    </DriveProviders>
  );
}

function Sidebar({ access }: { access: Access }): ReactNode {
  return (
    <>
      <ViewLinks pages={PAGES} />
      <ProvidersCard onKeep={access.keepTryOut} />
    </>
  );
}
