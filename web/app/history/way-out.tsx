import './way-out.css';
import type { ReactNode } from 'react';
import { StrewError } from '../../engine/index.ts';

export function isNewerFormat(error: unknown): boolean {
  return error instanceof StrewError && error.code === 'newer-format';
}

/** What to do about a vault that this version refuses. */
export function NewerFormatAdvice(): ReactNode {
  return (
    <>
      <p>If you have updated Strew elsewhere, update it where this page is hosted, and reload.</p>
      <details>
        <summary>No device of mine has a newer Strew</summary>
        <WayOut>
          With your recovery kit, run <code>strew history --providers KIT</code>, and note the ID of
          the last good change.
        </WayOut>
      </details>
    </>
  );
}

/** The steps after a device has forged changes. `children` says how to find the last good one. */
export function WayOut({ children }: { children: ReactNode }): ReactNode {
  return (
    <ol className="way-out">
      <li>A device is broken or hostile. Revoke its credentials at your providers.</li>
      <li>{children}</li>
      <li>
        Run <DiscardCommand point="ID" />. It lists the later changes, and says how to destroy them.
      </li>
    </ol>
  );
}

export function DiscardCommand({ point }: { point: string }): ReactNode {
  return <code>strew discard --after {point} --providers KIT</code>;
}
