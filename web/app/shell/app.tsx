import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import type { Access } from '../access/access.ts';
import { VaultView } from '../access/vault-view.tsx';
import { Dock } from '../drive/dock.tsx';
import { VaultActions } from '../drive/vault-actions.tsx';
import { SearchField } from '../files/search-field.tsx';
import { ProvidersCard } from '../providers/providers-card.tsx';
import { onAddressChange, readAddressPart, useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { useOfflineCopy } from '../state/use-offline-copy.ts';
import { CrashGuard } from '../parts/crash-guard.tsx';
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
  const isSettingUp = useAddressPart('setup') !== '';
  // While a new vault is set up, the open one's parts would pass for the new one's.
  const drive = stage.name === 'open' && !isSettingUp ? stage.drive : undefined;
  useEffect(() => {
    const follow = (): void => access.follow(readAddressPart('secret'));
    follow();
    // Pasting the right link into this tab changes only the fragment, and loads nothing.
    return onAddressChange(follow);
  }, [access]);
  return (
    <Shell
      sidebar={
        drive && (
          <>
            <ViewLinks pages={PAGES} onFollow={() => drive.query.set('')} />
            <ProvidersCard drive={drive} />
          </>
        )
      }
      navigation={drive ? <SearchField drive={drive} /> : <ViewLinks pages={PAGES_WITHOUT_VAULT} />}
      actions={drive && <VaultActions drive={drive} access={access} />}
      dock={drive && <Dock drive={drive} />}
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
          {page === LAB ? <LabView access={access} /> : <VaultView access={access} />}
        </Suspense>
      </CrashGuard>
    </Shell>
  );
}
