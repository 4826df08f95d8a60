import { type ReactNode, useId } from 'react';

interface Options<Id> {
  label: string;
  options: readonly Id[];
  nameOf(option: Id): string;
}

export function SelectField<Id extends string>(
  props: Options<Id> & { name?: string; value: Id; onChange(value: Id): void },
): ReactNode {
  const { label, name, options, nameOf, value, onChange } = props;
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        name={name}
        value={value}
        onChange={({ target }) => onChange(target.value as Id)}
      >
        {options.map((option) => (
          <option key={option} value={option}>
            {nameOf(option)}
          </option>
        ))}
      </select>
    </div>
  );
}

export function CheckGroup<Id extends string>(
  props: Options<Id> & { name: string; value: Id[]; onChange(value: Id[]): void },
): ReactNode {
  const { label, name, options, nameOf, value, onChange } = props;
  const toggle = (option: Id): void =>
    onChange(options.filter((it) => value.includes(it) !== (it === option)));
  return (
    <fieldset className="check-group">
      <legend>{label}</legend>
      {options.map((option) => (
        <label key={option} className="check">
          <input
            type="checkbox"
            name={name}
            value={option}
            checked={value.includes(option)}
            onChange={() => toggle(option)}
          />
          {nameOf(option)}
        </label>
      ))}
    </fieldset>
  );
}

interface NumberProps {
  label: string;
  name?: string;
  placeholder?: string;
  isInvalid?: boolean;
  value: string;
  onChange(value: string): void;
}

/** A text input, as one of type "number" would pass a typing mistake off as empty. */
export function NumberField({ label, isInvalid, onChange, ...input }: NumberProps): ReactNode {
  return (
    <label className="field">
      {label}
      <input
        {...input}
        inputMode="decimal"
        autoComplete="off"
        aria-invalid={isInvalid}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}
