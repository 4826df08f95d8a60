import { type ReactNode, useEffect, useState } from 'react';
import { messageOf } from '../../engine/index.ts';
import type { Alert, HostStatus } from '../../host-protocol.ts';
import { Notice } from '../parts/notice.tsx';
import { linkWith, useAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { withoutAddresses } from '../words.ts';
import { CheckOffer } from './check-offer.tsx';
import type { Hosting } from './hosting.ts';
import { GivePassphraseButton } from './passphrase-dialog.tsx';

const POLL_MS = 30_000;
const BUSY_POLL_MS = 2000;

export function HostNotices({ hosting }: { hosting: Hosting }): ReactNode {
  const status = useStore(hosting.status);
  const kitRefusal = useStore(hosting.kitRefusal);
  const isUnsettled = status === undefined || 'error' in status || status.activity !== undefined;
  useEffect(() => {
    const poll = (): void => void (document.hidden || hosting.refresh());
    if (hosting.status.get() === undefined) void hosting.refresh();
    const timer = setInterval(poll, isUnsettled ? BUSY_POLL_MS : POLL_MS);
    addEventListener('focus', poll);
    return () => {
      clearInterval(timer);
      removeEventListener('focus', poll);
    };
  }, [hosting, isUnsettled]);
  return (
    <>
      {kitRefusal && (
        <Notice tone="warn" title="The host still has the earlier kit">
          <p>{kitRefusal} Save the new kit, and put it in place of the host’s kit file.</p>
        </Notice>
      )}
      {status && 'error' in status && (
        <Notice tone="warn" title="The host is out of reach">
          <p>{messageOf(status.error)} The providers that it lends count as away until then.</p>
        </Notice>
      )}
      {status && 'alerts' in status && <Alerts hosting={hosting} status={status} />}
    </>
  );
}

function Alerts({ hosting, status }: { hosting: Hosting; status: HostStatus }): ReactNode {
  const isOnHealth = useAddressPart('view') === 'health';
  const [dismissed, setDismissed] = useState<string[]>([]);
  if (!status.isMaintaining) return <CheckOffer />;
  const textOf = ({ title, details }: Alert): string => [title, ...details].join();
  return status.alerts
    .filter((alert) => !dismissed.includes(textOf(alert)))
    .map((alert) => (
      <Notice
        key={alert.title}
        tone="warn"
        title={alert.title}
        dismiss={{
          label: `Dismiss “${alert.title}”`,
          onClick: () => setDismissed([...dismissed, textOf(alert)]),
        }}
      >
        <p>{alert.details.map(withoutAddresses).join(' ')}</p>
        {alert.kind === 'locked' ? (
          <GivePassphraseButton hosting={hosting} status={status} />
        ) : (
          <div className="actions">
            <LookAgainButton hosting={hosting} status={status} />
            {!isOnHealth && (
              <a className="button small" href={linkWith('view', 'health')}>
                Open Health
              </a>
            )}
          </div>
        )}
      </Notice>
    ));
}

const ACTIVITIES: Record<HostStatus['activity'] & {}, string> = {
  looking: 'Looking…',
  checking: 'Checking…',
  repairing: 'Repairing…',
  collecting: 'Freeing space…',
};

function LookAgainButton({ hosting, status }: { hosting: Hosting; status: HostStatus }): ReactNode {
  const { activity } = status;
  return (
    <button
      type="button"
      className="button small"
      aria-disabled={activity !== undefined}
      onClick={() => void (activity ?? hosting.refresh(true))}
    >
      {activity ? ACTIVITIES[activity] : 'Look again'}
    </button>
  );
}
