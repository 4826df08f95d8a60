import { type ReactNode, useState } from 'react';
import type { HostStatus } from '../../host-protocol.ts';
import { RememberField } from '../access/remember-field.tsx';
import { useVaultStatus } from '../drive/use-vault.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import type { Lifetime } from '../state/remembered.ts';
import { useStore } from '../state/store.ts';
import { useAction } from '../state/use-action.ts';
import { hostLinkLifetime, keepHostLink } from './host-link.ts';
import type { Hosting } from './hosting.ts';
import { useHosting } from './use-hosting.ts';

/** What "strew serve" does for the vault, and where it keeps the key for that. */
export function HostCard(): ReactNode {
  const hosting = useHosting();
  return hosting && <Card hosting={hosting} />;
}

function Card({ hosting }: { hosting: Hosting }): ReactNode {
  const status = useStore(hosting.status);
  const [keepOn, setKeepOn] = useState(hostLinkLifetime);
  const keep = (lifetime: Lifetime): void => {
    keepHostLink(lifetime);
    setKeepOn(lifetime);
  };
  return (
    <section className="card side-card" aria-label="Host">
      <h2>Host</h2>
      {status && 'alerts' in status && <Maintenance hosting={hosting} status={status} />}
      <div>
        <RememberField label="Remember its link on this device" keepOn={keepOn} onChange={keep} />
        <small>Anyone who uses this browser can then get the recovery kit.</small>
      </div>
    </section>
  );
}

function Maintenance({ hosting, status }: { hosting: Hosting; status: HostStatus }): ReactNode {
  const { keyless } = useVaultStatus();
  const { error, run } = useAction();
  const { passphrase, isMaintaining } = status;
  if (!isMaintaining) return <p>Its maintenance is switched off.</p>;
  const forget = async (): Promise<void> =>
    hosting.status.set(await hosting.server.forgetPassphrase());
  const otherwise = keyless
    ? 'The vault is keyless, so the host’s kit file is the key.'
    : 'It has no passphrase, so it does none of this yet.';
  return (
    <>
      <p>
        <code>strew serve</code> checks samples daily and everything over a month, repairs, and
        frees space. {passphrase ? `It keeps the passphrase in ${passphrase.place}.` : otherwise}
      </p>
      {passphrase?.mayForget && hosting.server.maySetUp && (
        <div className="actions">
          <button type="button" className="button" onClick={() => void run(forget)}>
            Have it forget the passphrase
          </button>
        </div>
      )}
      <FailureNotice title="It still has the passphrase" error={error} />
    </>
  );
}
