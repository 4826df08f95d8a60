import type { ReactNode } from 'react';
import type { ProviderConfig, ProviderEdit, ProvidersFile } from '../../engine/index.ts';
import { useKeptKit } from '../access/kept-kit.ts';
import { KitButton } from '../access/kit-button.tsx';
import { useVault, useVaultWatch } from '../drive/use-vault.ts';
import { EditDialog } from './edit-dialog.tsx';

interface Props {
  config: ProviderConfig;
  onClose(): void;
}

export function VaultEditDialog({ config, onClose }: Props): ReactNode {
  const vault = useVault();
  const keptKit = useKeptKit();
  const { reload } = useVaultWatch();
  const save = async (edit: ProviderEdit, signal: AbortSignal): Promise<string[]> => {
    const { warnings } = await vault.editProvider(edit, { signal, keepKit: keptKit.renew });
    void reload();
    return warnings;
  };
  const adopt = async (kit: ProvidersFile): Promise<void> => {
    await keptKit.adopt(kit);
    void reload();
    onClose();
  };
  return (
    <EditDialog config={config} onSave={save} onClose={onClose}>
      <details>
        <summary>Already changed on another device?</summary>
        <div className="stack">
          <KitButton label="Open the newer kit" isSmall onKit={adopt} />
        </div>
      </details>
    </EditDialog>
  );
}
