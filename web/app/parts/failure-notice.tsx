import type { ReactNode } from 'react';
import { Cause } from './cause.tsx';
import { Notice } from './notice.tsx';

interface Props {
  title: string;
  /** While it is undefined, nothing shows. */
  error: unknown;
  onRetry?(): void;
}

export function FailureNotice({ title, error, onRetry }: Props): ReactNode {
  if (error === undefined) return null;
  return (
    <Notice tone="bad" title={title}>
      <Cause error={error} />
      {onRetry && (
        <button type="button" className="button small" onClick={onRetry}>
          Try again
        </button>
      )}
    </Notice>
  );
}
