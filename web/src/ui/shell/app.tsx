import { type ReactNode, useEffect } from 'react';
import type { Access } from '../access/access.ts';
import { VaultView } from '../access/vault-view.tsx';
import { VaultActions } from '../drive/vault-actions.tsx';
import { onAddressChange, readAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { Shell } from './shell.tsx';

export function App({ access }: { access: Access }): ReactNode {
  const stage = useStore(access.stage);
  useEffect(() => {
    const follow = (): void => access.follow(readAddressPart('secret'));
    follow();
    // Pasting the right link into this tab changes only the fragment, and loads nothing.
    return onAddressChange(follow);
  }, [access]);
  return (
    <Shell actions={stage.name === 'open' && <VaultActions drive={stage.drive} access={access} />}>
      <VaultView access={access} />
    </Shell>
  );
}
