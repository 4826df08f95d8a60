import './safety.css';
import { ShieldAlert, ShieldCheck, ShieldQuestion, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Current } from '../state/use-current.ts';
import { formatTime } from '../words.ts';
import type { CheckedSafety } from './use-safety.ts';

const ICONS = { good: ShieldCheck, warn: ShieldAlert, bad: ShieldX };

/** Whether the files are safe, and when that was checked. The children say what to do next. */
export function SafetyBanner({
  safety: { value, error },
  children,
}: {
  safety: Current<CheckedSafety>;
  children?: ReactNode;
}): ReactNode {
  const Icon = value ? ICONS[value.tone] : ShieldQuestion;
  const isUnknown = error !== undefined;
  const headline = isUnknown
    ? 'Whether your files are safe is not known'
    : 'Looking at your files…';
  return (
    <div className={`safety-banner tone-${value?.tone ?? (isUnknown ? 'warn' : 'plain')}`}>
      <div role="status">
        <strong>
          <Icon size="1.25em" />
          {value?.headline ?? headline}
        </strong>{' '}
        {value && (
          <p>
            {value.figure}{' '}
            {value.last ? `Last checked ${formatTime(value.last.time)}.` : 'Not checked yet.'}
          </p>
        )}
      </div>
      {children}
    </div>
  );
}
