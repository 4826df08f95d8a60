import type { ReactNode } from 'react';
import type { Drive } from '../drive/vault-watch.ts';
import { useLinkWith } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { ProviderList } from './provider-list.tsx';
import { SafetySummary } from './safety-summary.tsx';

export function ProvidersCard({ drive }: { drive: Drive }): ReactNode {
  const state = useStore(drive.state);
  const { providers } = state;
  const online = providers.filter(({ fault }) => !fault).length;
  // An outdated kit lacks some of the vault's providers.
  const total = Math.max(providers.length, drive.vault.limits.providers);
  const setupLink = useLinkWith('setup', 'new');
  return (
    <aside className="providers-card card" aria-label="Providers">
      <div className="card-heading">
        <h2>Providers</h2>
        <span>
          {online} of {total} online
        </span>
      </div>
      <SafetySummary drive={drive} isAllOnline={online === total} />
      <ProviderList providers={providers} nodes={drive.nodes} onSwitched={drive.refresh} />
      {drive.nodes && (
        <p className="try-out-note">
          This is a try-out: these {providers.length} providers all live on this computer, so they
          are no backup. Switch some off to see what happens.
        </p>
      )}
      {drive.nodes && (
        <a className="button small" href={setupLink}>
          Set up a real vault
        </a>
      )}
    </aside>
  );
}
