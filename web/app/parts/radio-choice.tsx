import type { InputHTMLAttributes, ReactNode } from 'react';

interface Props
  extends Pick<InputHTMLAttributes<HTMLInputElement>, 'name' | 'checked' | 'disabled'> {
  title: string;
  /** In small print. */
  detail: string;
  onChange(): void;
  /** At its right end. */
  children?: ReactNode;
}

export function RadioChoice({ title, detail, children, ...input }: Props): ReactNode {
  return (
    <label className="choice">
      <input type="radio" {...input} />
      <span>
        <strong>{title}</strong>
        <small>{detail}</small>
      </span>
      {children}
    </label>
  );
}
