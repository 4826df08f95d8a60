import './setup.css';
import { type ReactNode, useEffect, useRef } from 'react';

const STEPS = ['Providers', 'Protection', 'Passphrase', 'Recovery kit'] as const;

export type StepName = (typeof STEPS)[number];

interface Props {
  name: StepName;
  title: string;
  children: ReactNode;
}

/** One page of the set-up. */
export function Step({ name, title, children }: Props): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // The button that had the focus is gone, so the heading takes the focus.
  useEffect(() => heading.current?.focus(), []);
  return (
    <div className="setup card">
      <ol className="setup-steps" aria-label="Steps">
        {STEPS.map((step) => (
          <li key={step} aria-current={step === name ? 'step' : undefined}>
            {step}
          </li>
        ))}
      </ol>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </div>
  );
}

export interface StepMoves {
  onBack(): void;
  onNext(): void;
}

export function StepActions({
  backLabel = 'Back',
  canGoOn = true,
  onBack,
  onNext,
}: StepMoves & { backLabel?: string; canGoOn?: boolean }): ReactNode {
  return (
    <div className="actions setup-actions">
      <button type="button" className="button" onClick={onBack}>
        {backLabel}
      </button>
      <button type="button" className="button primary" disabled={!canGoOn} onClick={onNext}>
        Continue
      </button>
    </div>
  );
}
