import { type ReactNode, useId, useState } from 'react';
import { messageOf } from '../../engine/index.ts';
import type { HostStatus } from '../../host-protocol.ts';
import { Dialog } from '../parts/dialog.tsx';
import { RadioChoice } from '../parts/radio-choice.tsx';
import { SecretForm } from '../parts/secret-form.tsx';
import { useOverlays } from '../state/overlays.ts';
import { useAction } from '../state/use-action.ts';
import type { Hosting } from './hosting.ts';

interface Props {
  hosting: Hosting;
  status: HostStatus;
}

export function GivePassphraseButton(props: Props): ReactNode {
  const overlays = useOverlays();
  if (!props.hosting.server.maySetUp) return null;
  const show = (): void =>
    overlays.show((close) => <PassphraseDialog {...props} onClose={close} />);
  return (
    <button type="button" className="button small primary" onClick={show}>
      Give it the passphrase
    </button>
  );
}

function PassphraseDialog({ hosting, status, onClose }: Props & { onClose(): void }): ReactNode {
  const { isBusy, error, run } = useAction();
  const [keep, setKeep] = useState(false);
  const form = useId();
  const give = async (passphrase: string): Promise<void> => {
    hosting.status.set(await hosting.server.givePassphrase(passphrase, keep));
    onClose();
  };
  return (
    <Dialog
      title="Let the host look after the vault"
      onClose={onClose}
      actions={
        <button type="submit" form={form} className="button primary" disabled={isBusy}>
          {isBusy ? 'Checking…' : 'Give it to the host'}
        </button>
      }
    >
      <p>
        Checks and repairs need the vault’s key. Whoever controls this computer then has it too.
      </p>
      <SecretForm
        id={form}
        label="Passphrase"
        autoComplete="current-password"
        isChecking={isBusy}
        refusal={error === undefined ? undefined : messageOf(error)}
        onTry={(passphrase) => void run(() => give(passphrase))}
      >
        <fieldset className="choices" disabled={isBusy}>
          <legend className="unseen">Where the host keeps it</legend>
          <RadioChoice
            title="Keep it in memory"
            detail="After a restart, the host raises an alert until you give it again."
            name={form}
            checked={!keep}
            onChange={() => setKeep(false)}
          />
          <RadioChoice
            title="Keep it in a file"
            detail={`In the clear, in ${status.passphraseFile}. Whoever reads this disk can open the vault.`}
            name={form}
            checked={keep}
            onChange={() => setKeep(true)}
          />
        </fieldset>
      </SecretForm>
    </Dialog>
  );
}
