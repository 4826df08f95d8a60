import { LockKeyhole } from 'lucide-react';
import { type ReactNode, useEffect, useId, useRef } from 'react';
import { Screen } from '../parts/screen.tsx';
import type { Access } from './access.ts';

interface Props {
  access: Access;
  refusal: string | undefined;
  isChecking: boolean;
}

export function PassphraseScreen({ access, refusal, isChecking }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const refusalId = useId();
  useEffect(() => {
    if (isChecking) return;
    input.current?.focus();
    input.current?.select();
  }, [isChecking]);
  return (
    <Screen icon={LockKeyhole} title="Unlock your vault">
      <p>What you type stays in this tab. No provider ever sees it.</p>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void access.unlock(input.current?.value ?? '');
        }}
      >
        <label className="field">
          Passphrase
          <input
            ref={input}
            type="password"
            autoComplete="current-password"
            required
            readOnly={isChecking}
            aria-invalid={refusal !== undefined}
            aria-describedby={refusal && refusalId}
          />
        </label>
        {refusal && (
          <p id={refusalId} className="text-bad" role="alert">
            {refusal}
          </p>
        )}
        {refusal && access.remembersVault && (
          <small>
            If it was changed on another device, this browser needs the old one once more, or the
            recovery kit.
          </small>
        )}
        <div className="actions">
          <button type="submit" className="button primary" disabled={isChecking}>
            {isChecking ? 'Unlocking…' : 'Unlock'}
          </button>
          <button type="button" className="button" onClick={access.chooseAnother}>
            Open another vault
          </button>
        </div>
      </form>
    </Screen>
  );
}
