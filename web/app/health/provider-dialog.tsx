import { type ReactNode, useState } from 'react';
import {
  describeProvider,
  GONE_FOR_GOOD,
  type ProviderConfig,
  parseProvidersFile,
} from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { useHosting } from '../host/use-hosting.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Notice } from '../parts/notice.tsx';
import { ProviderForm } from '../setup/provider-form.tsx';
import { useStore } from '../state/store.ts';
import { withoutAddresses } from '../words.ts';
import { useMaintenance } from './maintenance.ts';

export type Intent = { kind: 'add' } | { kind: 'replace' | 'retire'; id: string; label: string };

interface Props {
  intent: Intent;
  onClose(): void;
}

export function ProviderDialog({ intent, onClose }: Props): ReactNode {
  const vault = useVault();
  const maintenance = useMaintenance();
  const host = useHosting()?.server;
  const members = useStore(maintenance.report)?.providers ?? [];
  const [goneForGood, setGoneForGood] = useState(false);
  const retire = 'id' in intent ? intent.id : undefined;
  const oldProvider = members.find(({ id }) => id === retire);
  const start = (title: string, add?: ProviderConfig): void => {
    void maintenance.changeProviders(title, { add, retire, goneForGood });
    onClose();
  };
  const name = 'label' in intent && <bdi>{withoutAddresses(intent.label)}</bdi>;
  const mayBeGone =
    oldProvider && (oldProvider.root !== 'sound' || maintenance.triedToRetire.has(oldProvider.id));
  const vouching = mayBeGone && (
    <div>
      <label className="check">
        <input
          type="checkbox"
          checked={goneForGood}
          onChange={() => setGoneForGood(!goneForGood)}
        />
        It is gone for good
      </label>
      <small>
        Needed when too few providers answer, or some files cannot be rebuilt. {GONE_FOR_GOOD}
      </small>
    </div>
  );
  if (intent.kind === 'retire') {
    return (
      <Dialog
        title={<>Retire {name}?</>}
        onClose={onClose}
        actions={
          <button type="button" className="button danger" onClick={() => start('Retiring')}>
            Retire
          </button>
        }
      >
        <p>
          Its packs move to the other providers, and the vault then does without it. If they are too
          few for your files’ protection, nothing changes and Strew says why.
        </p>
        {vouching}
      </Dialog>
    );
  }
  const { providers } = parseProvidersFile(vault.recoveryKit());
  const isAdding = intent.kind === 'add';
  const spares = vault.spareProviders.filter(({ id }) => id !== retire);
  // A spare may be typed again, to go on with a change that stopped after adding it.
  const taken = members
    .filter(({ id }) => spares.every((spare) => spare.id !== id))
    .map(({ label }) => label);
  return (
    <Dialog isWide title={isAdding ? 'Add a provider' : <>Replace {name}</>} onClose={onClose}>
      <p>
        {isAdding
          ? 'It takes a share of new files, and stands in when another provider cannot. Stored files stay where they are until you recode them.'
          : 'Its packs are copied over, or rebuilt from the others if it is gone. Your files stay readable.'}{' '}
        The new provider must be empty.
      </p>
      {vouching}
      {!isAdding && spares.length > 0 && (
        <Notice tone="info" title="Did a replacement stop part-way?">
          <p>Go on with the provider that it added. Packs that have moved are not sent again.</p>
          <div className="actions">
            {spares.map(({ id, label, config }) => (
              <button
                key={id}
                type="button"
                className="button small"
                onClick={() => start('Replacing', config)}
              >
                <span>
                  Go on with <bdi>{withoutAddresses(label)}</bdi>
                </span>
              </button>
            ))}
          </div>
        </Notice>
      )}
      <ProviderForm
        host={host?.maySetUp ? host : undefined}
        taken={providers.filter((config) => taken.includes(describeProvider(config)))}
        initial={maintenance.unfinishedProvider}
        submitLabel={isAdding ? 'Test and add' : 'Test and replace'}
        onAdd={(config) => start(isAdding ? 'Adding' : 'Replacing', config)}
      />
    </Dialog>
  );
}
