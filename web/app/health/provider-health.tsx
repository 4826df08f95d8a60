import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { VerifyReport } from '../../engine/index.ts';
import { describeFindings, NOT_IN_PROVIDERS_FILE } from '../../engine/index.ts';
import { useVaultStatus } from '../drive/use-vault.ts';
import { confirm } from '../parts/confirm.tsx';
import { EditButton } from '../providers/edit-button.tsx';
import { useLocalNodes } from '../providers/local-nodes.ts';
import { useOverlays } from '../state/overlays.ts';
import { useStore } from '../state/store.ts';
import { capitalised, withoutAddresses } from '../words.ts';
import { useMaintenance } from './maintenance.ts';
import { type Intent, ProviderDialog } from './provider-dialog.tsx';

const BADGES = {
  sound: ['good', 'Sound'],
  unchecked: ['good', 'Online'],
  damaged: ['bad', 'Damaged'],
  unknown: ['warn', 'Unknown'],
  outsider: ['plain', 'Not in use'],
} as const;

const NOT_IN_KIT = 'This browser’s recovery kit is out of date, and lacks it. It may be healthy.';

export function ProviderHealth({ report }: { report: VerifyReport | undefined }): ReactNode {
  const maintenance = useMaintenance();
  const { outdatedKit, providers } = useVaultStatus();
  const overlays = useOverlays();
  const isBusy = useStore(maintenance.task) !== undefined;
  const [intent, setIntent] = useState<Intent>();
  // The try-out's link always leads to the same nodes, so a change would not outlast a reload.
  const isFixed = useLocalNodes() !== undefined;
  const button = (text: string, label: string, onClick: () => void): ReactNode => (
    <button
      type="button"
      className="button small"
      aria-label={`${text} ${withoutAddresses(label)}`}
      disabled={isBusy}
      onClick={onClick}
    >
      {text}
    </button>
  );
  const action: typeof button = (...parts) => !isFixed && button(...parts);
  const edit = (label: string): ReactNode =>
    !isFixed && <EditButton label={label} disabled={isBusy} />;
  const forget = async (label: string): Promise<void> => {
    const effect = 'Its address and credentials leave this browser’s recovery kit.';
    if (await confirm(overlays, `Forget ${withoutAddresses(label)}?`, 'Forget it', effect))
      await maintenance.changeProviders('Forgetting it', { retire: label });
  };
  return (
    <section className="card side-card" aria-label="Providers">
      <div className="card-heading">
        <h2>Providers</h2>
        {!isFixed && (
          <button
            type="button"
            className="button small"
            disabled={isBusy}
            onClick={() => setIntent({ kind: 'add' })}
          >
            <Plus size={16} />
            Add a provider
          </button>
        )}
      </div>
      <ul className="health-providers">
        {report?.providers.map((provider) => {
          const { id, label, verdict } = provider;
          const badge = verdict === 'sound' && report.depth === 'known' ? 'unchecked' : verdict;
          if (outdatedKit?.lacks && provider.cause === NOT_IN_PROVIDERS_FILE) {
            return (
              <Row key={id} label={label} badge="unknown" details={NOT_IN_KIT}>
                {action('Retire', label, () => setIntent({ kind: 'retire', id, label }))}
              </Row>
            );
          }
          // The report is not renewed while too few providers answer.
          const fault = verdict === 'sound' && providers.find((it) => it.label === label)?.fault;
          return (
            <Row
              key={id}
              label={label}
              badge={fault ? 'unknown' : badge}
              details={fault || describeFindings(provider)}
            >
              {provider.root === 'missing' &&
                button('Refill', label, () => void maintenance.repair())}
              {edit(label)}
              {action('Replace', label, () => setIntent({ kind: 'replace', id, label }))}
              {action('Retire', label, () => setIntent({ kind: 'retire', id, label }))}
            </Row>
          );
        })}
        {report?.outsiders.map(({ label, cause }) => (
          <Row key={label} label={label} badge="outsider" details={cause}>
            {edit(label)}
            {action('Forget', label, () => void forget(label))}
          </Row>
        ))}
      </ul>
      <small>
        A provider’s packs are its shares of your data. Its root is its share of the vault’s key.
      </small>
      {isFixed && (
        <small>
          The try-out’s link always leads to these nodes. To add, edit, replace or retire providers,
          choose “Keep these files” in the sidebar.
        </small>
      )}
      {intent && <ProviderDialog intent={intent} onClose={() => setIntent(undefined)} />}
    </section>
  );
}

interface RowProps {
  label: string;
  badge: keyof typeof BADGES;
  details: string;
  children: ReactNode;
}

function Row({ label, badge, details, children }: RowProps): ReactNode {
  const [tone, text] = BADGES[badge];
  return (
    <li>
      <div>
        <bdi title={label}>{withoutAddresses(label)}</bdi>
        <span className={`badge tone-${tone}`}>{text}</span>
        <small>{capitalised(details)}</small>
      </div>
      <div className="actions">{children}</div>
    </li>
  );
}
