import { lazy, type ReactNode, Suspense } from 'react';
import { describeProvider, type ProviderConfig, providerTypeOf } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import type { Hosting } from '../host/hosting.ts';
import { useHosting } from '../host/use-hosting.ts';
import { useOverlays } from '../state/overlays.ts';
import { withoutAddresses } from '../words.ts';

const VaultEditDialog = lazy(async () => ({
  default: (await import('./vault-edit-dialog.tsx')).VaultEditDialog,
}));

/** Whether the page can test the provider: by itself, or through the vault's host. */
export function isEditable(config: ProviderConfig, hosting: Hosting | undefined): boolean {
  const { open, form } = providerTypeOf(config);
  return form !== undefined && (open !== undefined || hosting?.server.maySetUp === true);
}

interface Props {
  /** Of a provider of the open vault. */
  label: string;
  text?: string;
  disabled?: boolean;
}

export function EditButton({ label, text = 'Edit', disabled }: Props): ReactNode {
  const overlays = useOverlays();
  const config = useVault().providerConfigs.find((it) => describeProvider(it) === label);
  const hosting = useHosting();
  if (!config || !isEditable(config, hosting)) return null;
  const edit = (): void =>
    overlays.show((close) => (
      <Suspense>
        <VaultEditDialog config={config} onClose={close} />
      </Suspense>
    ));
  return (
    <button
      type="button"
      className="button small"
      aria-label={`${text} ${withoutAddresses(label)}`}
      disabled={disabled}
      onClick={edit}
    >
      {text}
    </button>
  );
}
