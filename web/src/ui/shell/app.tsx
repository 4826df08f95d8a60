import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import type { Access } from '../access/access.ts';
import { VaultView } from '../access/vault-view.tsx';
import { VaultActions } from '../drive/vault-actions.tsx';
import { onAddressChange, readAddressPart, useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { CrashGuard } from './crash-guard.tsx';
import { Shell } from './shell.tsx';
import { ViewLinks } from './view-links.tsx';

const LabView = lazy(async () => ({
  default: (await import('../../lab/ui/lab-view.tsx')).LabView,
}));

export function App({ access }: { access: Access }): ReactNode {
  const stage = useStore(access.stage);
  const view = useAddressPart('view') === 'lab' ? 'lab' : 'files';
  useEffect(() => {
    const follow = (): void => access.follow(readAddressPart('secret'));
    follow();
    // Pasting the right link into this tab changes only the fragment, and loads nothing.
    return onAddressChange(follow);
  }, [access]);
  return (
    <Shell
      navigation={<ViewLinks current={view} />}
      actions={stage.name === 'open' && <VaultActions drive={stage.drive} access={access} />}
    >
      {/* A lab that fails to load must leave the way back to the files open. */}
      <CrashGuard key={view}>
        <Suspense
          fallback={
            <p className="opening" role="status">
              Opening the lab…
            </p>
          }
        >
          {view === 'lab' ? <LabView access={access} /> : <VaultView access={access} />}
        </Suspense>
      </CrashGuard>
    </Shell>
  );
}
