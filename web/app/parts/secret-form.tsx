import { type ReactNode, useEffect, useId, useRef } from 'react';

interface Props {
  /** For a submit button outside the form. */
  id?: string;
  label: string;
  autoComplete: 'current-password' | 'off';
  isChecking: boolean;
  /** Why the last try failed. */
  refusal: string | undefined;
  onTry(secret: string): void;
  /** The buttons, one of which submits. */
  children?: ReactNode;
}

/** Asks for a passphrase or a password, and selects it for typing over when it is refused. */
export function SecretForm(props: Props): ReactNode {
  const { id, label, autoComplete, isChecking, refusal, onTry, children } = props;
  const input = useRef<HTMLInputElement>(null);
  const refusalId = useId();
  useEffect(() => {
    if (isChecking) return;
    input.current?.focus();
    input.current?.select();
  }, [isChecking]);
  return (
    <form
      id={id}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isChecking) onTry(input.current?.value ?? '');
      }}
    >
      <label className="field">
        {label}
        <input
          ref={input}
          type="password"
          autoComplete={autoComplete}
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
      {children}
    </form>
  );
}
