import { type FormEvent, type ReactNode, useRef, useState } from 'react';
import { TooFewProvidersError } from '../../engine/index.ts';
import type { NewVault } from '../access/access.ts';
import { readKit } from '../access/kit-storage.ts';
import { RememberField } from '../access/remember-field.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { RadioChoice } from '../parts/radio-choice.tsx';
import type { Lifetime } from '../state/remembered.ts';
import { useAction } from '../state/use-action.ts';
import { useNewPassphrase } from './new-passphrase.tsx';
import { Step } from './step.tsx';

interface Props {
  k: number;
  /** Whether "strew serve" is to get the kit. */
  isHosted: boolean;
  onBack(): void;
  onCreate(choices: Pick<NewVault, 'passphrase' | 'keepOn' | 'signal'>): Promise<void>;
}

export function PassphraseStep({ k, isHosted, onBack, onCreate }: Props): ReactNode {
  const [isKeyless, setKeyless] = useState(false);
  const { fields, take } = useNewPassphrase();
  const [keepOn, setKeepOn] = useState<Lifetime>('tab');
  const { isBusy, error, run } = useAction();
  const creating = useRef<AbortController>(undefined);
  const create = async (): Promise<void> => {
    creating.current = new AbortController();
    const { signal } = creating.current;
    await onCreate({ passphrase: isKeyless ? undefined : take(), keepOn, signal });
  };
  const withPassphrase = isHosted
    ? 'You then need only the passphrase here, and not the host’s link.'
    : 'The kit is kept sealed, so you need only the passphrase here.';
  const cancel = (): void =>
    creating.current?.abort(new Error('It was cancelled. Create it again to finish it.'));
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void run(create);
  };
  return (
    <Step name="Passphrase" title="What should open it?">
      <p>Next you get a recovery kit: a small file that leads any device to your providers.</p>
      <form onSubmit={submit}>
        <fieldset className="choices" disabled={isBusy}>
          <legend className="unseen">What opens the vault</legend>
          <RadioChoice
            title="The kit and a passphrase"
            detail="Even all providers together cannot open the vault. Nobody can reset a forgotten passphrase."
            name="opener"
            checked={!isKeyless}
            onChange={() => setKeyless(false)}
          />
          <RadioChoice
            title="The kit alone (keyless)"
            detail={
              k < 2
                ? 'Needs k of 2 or more, or each provider alone could open the vault.'
                : `Nothing to forget. But any ${k} providers together, or whoever finds the kit, can read everything.`
            }
            name="opener"
            checked={isKeyless}
            disabled={k < 2}
            onChange={() => setKeyless(true)}
          />
        </fieldset>
        {!isKeyless && fields}
        <div>
          <RememberField
            label="Remember the kit on this device"
            keepOn={keepOn}
            onChange={setKeepOn}
          />
          <small>
            {isKeyless ? 'Anyone who uses this browser can then open the vault.' : withPassphrase}{' '}
            Otherwise it is forgotten when this tab closes.
            {isHosted && ' The host keeps its own copy, in a file.'}
          </small>
        </div>
        {(readKit('tab') ?? readKit(keepOn)) && (
          <Notice tone="warn" title="This browser will forget the vault that it remembers now">
            <p>Make sure that you have that vault’s recovery kit.</p>
          </Notice>
        )}
        <FailureNotice title="The vault is not ready" error={error} />
        {error instanceof TooFewProvidersError && (
          <p>
            Nothing is lost. Once they answer, create it again, and Strew finishes what it began.
          </p>
        )}
        <div className="actions setup-actions">
          <button type="button" className="button" onClick={isBusy ? cancel : onBack}>
            {isBusy ? 'Cancel' : 'Back'}
          </button>
          <button type="submit" className="button primary" disabled={isBusy}>
            {isBusy ? 'Creating…' : 'Create the vault'}
          </button>
        </div>
      </form>
    </Step>
  );
}
