import { type ReactNode, useState } from 'react';
import { count, pieceCount, type VerifyReport } from '../../engine/index.ts';
import { useKeptKit } from '../access/kept-kit.ts';
import { useVault, useVaultStatus } from '../drive/use-vault.ts';
import { useLocalNodes } from '../providers/local-nodes.ts';
import { forgetTryOutNodes, recallTryOutNodes } from '../providers/try-out-nodes.ts';
import { useStore } from '../state/store.ts';
import { withoutAddresses } from '../words.ts';
import { useMaintenance } from './maintenance.ts';
import { PassphraseDialog } from './passphrase-card.tsx';
import { ProviderDialog } from './provider-dialog.tsx';
import { RecodeDialog } from './recode-dialog.tsx';

/** With fewer, a vault either survives no loss or keeps whole copies. */
const LEAST_PROVIDERS = 3;

/** Leads from the try-out to a real vault, by replacing its nodes one after another. */
export function RealVaultCard({ report }: { report: VerifyReport | undefined }): ReactNode {
  const vault = useVault();
  const keptKit = useKeptKit();
  const { keyless, coding } = useVaultStatus();
  const isBusy = useStore(useMaintenance().task) !== undefined;
  const isKitUnsaved = useStore(keptKit.unsaved) !== undefined;
  const isTryOut = useLocalNodes() !== undefined;
  const [labels, setLabels] = useState(() => recallTryOutNodes(vault));
  const [dialog, setDialog] = useState<ReactNode>();
  if (!labels || !report || isTryOut) return null;

  const close = (): void => setDialog(undefined);
  const nodes = report.providers.filter(({ label }) => labels.includes(label));
  const [next] = nodes;
  const own = report.providers.length - nodes.length;
  const fitsOwn = Math.max(vault.k + vault.r, pieceCount(coding)) <= own;
  const r = own > LEAST_PROVIDERS ? 2 : 1;
  const button = (text: string, onClick: () => void, isPrimary = false): ReactNode => (
    <button
      type="button"
      className={isPrimary ? 'button small primary' : 'button small'}
      disabled={isBusy}
      onClick={onClick}
    >
      {text}
    </button>
  );
  const change = (kind: 'replace' | 'retire'): void =>
    setDialog(next && <ProviderDialog intent={{ kind, ...next }} onClose={close} />);
  const shrink = (): void =>
    setDialog(<RecodeDialog initial={{ k: own - r, r }} onClose={close} />);
  const end = (): void => {
    forgetTryOutNodes();
    setLabels(undefined);
  };
  const done = <span className="badge tone-good">Done</span>;
  return (
    <section className="card side-card" aria-label="Make it a real vault">
      <div className="card-heading">
        <h2>{next ? 'Make it a real vault' : 'This is a real vault now'}</h2>
        <button type="button" className="button quiet" onClick={end}>
          Hide this
        </button>
      </div>
      <p>
        Your files, versions and history stay.
        {next &&
          ' Until the try-out’s last node is gone, keep it running, and do not count on this vault as a backup.'}
      </p>
      <ol className="real-vault-steps">
        <li>
          <p>
            <strong>Set a passphrase.</strong> Without one, any {vault.k} providers together can
            read everything.
          </p>
          {keyless
            ? button(
                'Choose a passphrase',
                () => setDialog(<PassphraseDialog isRemoval={false} onClose={close} />),
                true,
              )
            : done}
        </li>
        <li>
          <p>
            <strong>Replace each node</strong> with a bucket, WebDAV server or node of your own.{' '}
            {next &&
              `${count(nodes.length, 'node')} of the try-out ${nodes.length === 1 ? 'is' : 'are'} left.`}
          </p>
          {next ? (
            <div className="actions">
              {button(
                `Replace ${withoutAddresses(next.label)}`,
                () => change('replace'),
                !keyless && !fitsOwn,
              )}
              {fitsOwn &&
                button(`Do without ${withoutAddresses(next.label)}`, () => change('retire'), true)}
              {!fitsOwn && own >= LEAST_PROVIDERS && button(`I have only these ${own}`, shrink)}
            </div>
          ) : (
            done
          )}
          {next && own < LEAST_PROVIDERS && (
            <p>
              <small>
                {LEAST_PROVIDERS} of your own are enough: the vault can then be recoded to fit. For
                folders or rclone remotes, save the kit now, and replace the nodes in{' '}
                <code>strew serve --providers KIT</code>.
              </small>
            </p>
          )}
        </li>
        <li>
          <p>
            <strong>Save the recovery kit,</strong> and from then on open the vault with{' '}
            <code>strew serve --providers KIT</code>. The try-out’s link will no longer work.
          </p>
          {!next && (isKitUnsaved ? button('Save the final kit', keptKit.save, true) : done)}
        </li>
      </ol>
      {dialog}
    </section>
  );
}
