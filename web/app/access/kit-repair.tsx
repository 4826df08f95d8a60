import './access.css';
import { type ReactNode, useState } from 'react';
import {
  describeProvider,
  type ProviderConfig,
  type ProviderEdit,
  type ProvidersFile,
} from '../../engine/index.ts';
import { saveFromMemory } from '../../platform/saving/save.ts';
import { hostOfPage } from '../host/use-hosting.ts';
import { Notice } from '../parts/notice.tsx';
import { isEditable } from '../providers/edit-button.tsx';
import { EditDialog } from '../providers/edit-dialog.tsx';
import { useStore } from '../state/store.ts';
import { withoutAddresses } from '../words.ts';
import type { Access } from './access.ts';
import { KitButton } from './kit-button.tsx';

interface Props {
  access: Access;
  kit: ProvidersFile;
  offersKit: boolean;
}

/** The way back into a vault whose providers have other addresses or credentials than its kit says. */
export function KitRepair({ access, kit, offersKit }: Props): ReactNode {
  const [editing, setEditing] = useState<ProviderConfig>();
  const [editedKit, setEditedKit] = useState<string>();
  const host = useStore(hostOfPage);
  const hosting = host?.serves(kit.vault) ? host : undefined;
  const save = async (edit: ProviderEdit, signal: AbortSignal): Promise<string[]> => {
    const report = await access.editProvider(edit, signal);
    setEditedKit(report.kit);
    return report.warnings;
  };
  return (
    <section aria-label="Providers in the kit">
      <h2>Has a key or an address changed?</h2>
      <ul className="kit-providers">
        {kit.providers
          .filter((it) => isEditable(it, hosting))
          .map((config) => {
            const label = describeProvider(config);
            const name = withoutAddresses(label);
            return (
              <li key={label}>
                <bdi title={label}>{name}</bdi>
                <button
                  type="button"
                  className="button small"
                  aria-label={`Edit ${name}`}
                  onClick={() => setEditing(config)}
                >
                  Edit
                </button>
              </li>
            );
          })}
      </ul>
      {editedKit && (
        <Notice tone="info" title="Until the vault opens, only this tab has your changes">
          <button
            type="button"
            className="button small"
            onClick={() => saveFromMemory('strew-recovery-kit.json', [editedKit])}
          >
            Save the new kit
          </button>
        </Notice>
      )}
      {offersKit && <KitButton label="Open a newer kit" isSmall onKit={access.openKitInstead} />}
      {editing && (
        <EditDialog config={editing} onSave={save} onClose={() => setEditing(undefined)} />
      )}
    </section>
  );
}
