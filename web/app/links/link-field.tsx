import type { ReactNode } from 'react';
import { CopyButton } from '../parts/copy-button.tsx';
import { urlHere } from './app-address.ts';

export function LinkField({ url, isNew }: { url: string; isNew?: boolean }): ReactNode {
  const text = urlHere(url);
  return (
    <div className="link-field field">
      <input
        ref={isNew ? takeFocus : undefined}
        readOnly
        aria-label="Link"
        value={text}
        onFocus={({ target }) => target.select()}
      />
      <CopyButton text={text} label="Copy link" className={isNew ? 'primary' : ''} />
    </div>
  );
}

function takeFocus(input: HTMLInputElement | null): void {
  input?.focus();
  // Selecting scrolls to the end, and the start is what people recognise.
  requestAnimationFrame(() => input?.scrollTo(0, 0));
}
