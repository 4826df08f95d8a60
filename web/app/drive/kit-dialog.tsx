import type { ReactNode } from 'react';
import type { Vault } from '../../engine/index.ts';
import { useKeptKit } from '../access/kept-kit.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Notice } from '../parts/notice.tsx';
import { withoutAddresses } from '../words.ts';
import { useVault } from './use-vault.ts';

export function KitDialog({ onClose }: { onClose(): void }): ReactNode {
  const vault = useVault();
  const keptKit = useKeptKit();
  const save = (): void => {
    keptKit.save();
    onClose();
  };
  return (
    <Dialog
      title="Your recovery kit"
      onClose={onClose}
      actions={
        <button type="button" className="button primary" onClick={save}>
          Save the file
        </button>
      }
    >
      {vault.outdatedKit && vault.outdatedKit.lacks > 0 && (
        <Notice tone="bad" title="Do not keep this in place of a newer kit">
          <p>{withoutAddresses(vault.outdatedKit.message)}</p>
        </Notice>
      )}
      <KitExplanation vault={vault} />
    </Dialog>
  );
}

export function KitExplanation({ vault }: { vault: Vault }): ReactNode {
  return (
    <>
      <p>
        This small file holds the address and the credentials of every provider. It opens your vault
        in any browser, even after this device is lost or its site data is cleared.
      </p>
      <Notice tone="warn" title="Keep it as you would a password">
        {vault.keyless ? (
          <p>
            This vault has no passphrase. Whoever has the kit and can reach the providers can read,
            change and delete every file.
          </p>
        ) : (
          <p>
            It grants what all providers together have. Its holder can delete everything, try to
            guess your passphrase, and read the files whose protection does not rest on it. The
            passphrase is not in the kit, and you need both.
          </p>
        )}
      </Notice>
    </>
  );
}
