import type { ReactNode } from 'react';
import { useVault, useVaultStatus, useVaultWatch } from '../drive/use-vault.ts';
import { useLinkWith } from '../state/address.ts';
import { useLocalNodes } from './local-nodes.ts';
import { ProviderList } from './provider-list.tsx';
import { SafetySummary } from './safety-summary.tsx';

export function ProvidersCard({ onKeep }: { onKeep(): void }): ReactNode {
  const vault = useVault();
  const nodes = useLocalNodes();
  const { refresh } = useVaultWatch();
  const { providers } = useVaultStatus();
  const online = providers.filter(({ fault }) => !fault).length;
  // An outdated kit lacks some of the vault's providers.
  const total = Math.max(providers.length, vault.limits.providers);
  const setupLink = useLinkWith('setup', 'new');
  return (
    <aside className="providers-card card" aria-label="Providers">
      <div className="card-heading">
        <h2>Providers</h2>
        <span>
          {online} of {total} online
        </span>
      </div>
      <SafetySummary />
      <ProviderList providers={providers} nodes={nodes} onSwitched={refresh} />
      {nodes && (
        <p className="try-out-note">
          This is a try-out: these {providers.length} providers all live on this computer, so they
          are no backup. Switch some off to see what happens.
        </p>
      )}
      {nodes && (
        <div className="actions">
          <a className="button small" href={setupLink}>
            Set up a real vault
          </a>
          <button type="button" className="button small" onClick={onKeep}>
            Keep these files
          </button>
        </div>
      )}
    </aside>
  );
}
