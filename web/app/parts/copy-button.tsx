import { Check, Copy } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';

const CONFIRMED_MS = 2500;

interface Props {
  text: string;
  label?: string;
  className?: string;
}

export function CopyButton({ text, label = 'Copy', className = 'small' }: Props): ReactNode {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), CONFIRMED_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setOutcome('Copied'),
      () => setOutcome('Select the text to copy it'),
    );
  return (
    <button type="button" className={`button ${className}`} aria-live="polite" onClick={copy}>
      {outcome === 'Copied' ? <Check size={14} /> : <Copy size={14} />}
      {outcome ?? label}
    </button>
  );
}
