import './provider-form.css';
import { type ReactNode, useState } from 'react';
import { Notice } from '../parts/notice.tsx';

const SHORT_PASSPHRASE = 12;

/** Fields for typing a passphrase twice. `take` gives it, or throws if the two differ. */
export function useNewPassphrase(): { fields: ReactNode; take(): string } {
  const [passphrase, setPassphrase] = useState('');
  const [repeated, setRepeated] = useState('');
  const take = (): string => {
    if (passphrase.normalize() === repeated.normalize()) return passphrase;
    throw new Error('The two passphrases differ. Type them again.');
  };
  const fields = (
    <>
      <div className="field-grid">
        <SecretField label="New passphrase" value={passphrase} onChange={setPassphrase} />
        <SecretField label="The same again" value={repeated} onChange={setRepeated} />
      </div>
      {repeated !== '' && [...passphrase].length < SHORT_PASSPHRASE && (
        <Notice tone="warn" title="That passphrase is short">
          <p>Whoever finds the kit can guess at it without limit. Use five or six random words.</p>
        </Notice>
      )}
    </>
  );
  return { fields, take };
}

interface SecretProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

function SecretField({ label, value, onChange }: SecretProps): ReactNode {
  return (
    <label className="field">
      {label}
      <input
        type="password"
        autoComplete="new-password"
        required
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}
