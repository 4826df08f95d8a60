import { type FormEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { describeUnchanged, UnfinishedChangeError } from '../../engine/index.ts';
import { useVault, useVaultStatus } from '../drive/use-vault.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { useNewPassphrase } from '../setup/new-passphrase.tsx';
import { useOverlays } from '../state/overlays.ts';
import { useStore } from '../state/store.ts';
import { useAction } from '../state/use-action.ts';
import { useLeaveWarning } from '../state/use-leave-warning.ts';
import { withoutAddresses } from '../words.ts';
import { useMaintenance } from './maintenance.ts';

const UNFINISHED = 'The change stopped halfway';

export function PassphraseCard(): ReactNode {
  const isBusy = useStore(useMaintenance().task) !== undefined;
  const [intent, setIntent] = useState<'set' | 'remove'>();
  const { keyless } = useVaultStatus();
  const { k } = useVault();
  return (
    <section className="card side-card" aria-label="Passphrase">
      <h2>Passphrase</h2>
      <p>
        {keyless
          ? `This vault is keyless: the recovery kit alone, or any ${k} providers together, can open it.`
          : 'Opening this vault takes the recovery kit and the passphrase.'}
      </p>
      <div className="actions">
        <button type="button" className="button" disabled={isBusy} onClick={() => setIntent('set')}>
          {keyless ? 'Set a passphrase' : 'Change it'}
        </button>
        {!keyless && k > 1 && (
          <button
            type="button"
            className="button"
            disabled={isBusy}
            onClick={() => setIntent('remove')}
          >
            Remove it
          </button>
        )}
      </div>
      {intent && (
        <PassphraseDialog isRemoval={intent === 'remove'} onClose={() => setIntent(undefined)} />
      )}
    </section>
  );
}

interface DialogProps {
  isRemoval: boolean;
  onClose(): void;
}

export function PassphraseDialog({ isRemoval, onClose }: DialogProps): ReactNode {
  const vault = useVault();
  const overlays = useOverlays();
  const maintenance = useMaintenance();
  const { k } = vault;
  const { fields, take } = useNewPassphrase();
  const { isBusy, error, run } = useAction();
  const form = useId();
  const closing = useRef<AbortController>(undefined);
  const unfinished = useRef<UnfinishedChangeError>(undefined);
  useLeaveWarning(isBusy);
  // However the dialog goes away, by Cancel, Escape or Back, that cancels the change.
  useEffect(() => () => closing.current?.abort(), []);
  const change = async (): Promise<void> => {
    const passphrase = isRemoval ? undefined : take();
    closing.current = new AbortController();
    const { signal } = closing.current;
    const progress = { text: 'Cancelling the change of passphrase…' };
    const showCancelling = (): void => overlays.toast.set(progress);
    signal.addEventListener('abort', showCancelling);
    const failure = await maintenance.changePassphrase(passphrase, signal).catch((it) => {
      if (it instanceof UnfinishedChangeError) unfinished.current = it;
      // A retry that changed nothing leaves the vault as the try before it did.
      return unfinished.current ?? it;
    });
    signal.removeEventListener('abort', showCancelling);
    if (!signal.aborted) return failure === undefined ? onClose() : Promise.reject(failure);
    if (overlays.toast.get() === progress) overlays.toast.set(undefined);
    const [title, text] = afterCancel(vault.keyless, failure);
    overlays.show((close) => (
      <Dialog title={title} closeLabel="Close" onClose={close}>
        <p>{text}</p>
      </Dialog>
    ));
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void run(change);
  };
  const verb = isRemoval ? 'Remove' : 'Set';
  return (
    <Dialog
      title={isRemoval ? 'Remove the passphrase?' : 'A new passphrase'}
      onClose={onClose}
      actions={
        <button
          type="submit"
          form={form}
          className={isRemoval ? 'button danger' : 'button primary'}
          disabled={isBusy}
        >
          {isBusy ? 'Changing…' : `${verb} the passphrase`}
        </button>
      }
    >
      <form id={form} className="stack" onSubmit={submit}>
        <p>
          {isRemoval
            ? `Any ${k} providers together, or whoever finds the kit, can then read everything.`
            : 'Nobody can reset it if you forget it. It does not shut out someone who has already opened the vault.'}{' '}
          Every provider must be online.
        </p>
        {!isRemoval && fields}
        <FailureNotice
          title={
            error instanceof UnfinishedChangeError ? UNFINISHED : describeUnchanged(vault.keyless)
          }
          error={error}
        />
      </form>
    </Dialog>
  );
}

function afterCancel(isKeyless: boolean, failure: unknown): [title: string, text: string] {
  if (failure instanceof UnfinishedChangeError) {
    return [UNFINISHED, withoutAddresses(failure.message)];
  }
  if (failure !== undefined) return ['The change was cancelled', describeUnchanged(isKeyless)];
  return [
    'It was too late to cancel',
    isKeyless
      ? 'The passphrase is removed, and the vault is keyless now.'
      : 'The new passphrase is set, and only it opens the vault now.',
  ];
}
