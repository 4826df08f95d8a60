import './way-out.css';
import type { ReactNode } from 'react';
import { StrewError } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';

export function isNewerFormat(error: unknown): boolean {
  return error instanceof StrewError && error.code === 'newer-format';
}

/** What to do about a vault that this version refuses. */
export function NewerFormatAdvice({ error }: { error: unknown }): ReactNode {
  return (
    <>
      <p>
        It holds something in a format that this page cannot read, so nothing can be changed here.
        Update Strew where this page is hosted, and reload.
      </p>
      <details>
        <summary>No device of mine has a newer Strew</summary>
        <Cause error={error} />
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
