import type { ReactNode } from 'react';
import type { Lifetime } from '../state/remembered.ts';

interface Props {
  label: string;
  keepOn: Lifetime;
  onChange(keepOn: Lifetime): void;
}

export function RememberField({ label, keepOn, onChange }: Props): ReactNode {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={keepOn === 'device'}
        onChange={({ target }) => onChange(target.checked ? 'device' : 'tab')}
      />
      {label}
    </label>
  );
}
