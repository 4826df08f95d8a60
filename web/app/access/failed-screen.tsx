import { CircleArrowUp, CloudOff } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect, useRef } from 'react';
import { KitInDoubtError, StrewError, TooFewProvidersError } from '../../engine/index.ts';
import { isNewerFormat, NewerFormatAdvice } from '../history/way-out.tsx';
import { Cause } from '../parts/cause.tsx';
import { Notice } from '../parts/notice.tsx';
import { Screen } from '../parts/screen.tsx';
import { ProviderList } from '../providers/provider-list.tsx';
import { pollWhileInUse } from '../state/polling.ts';
import type { Access } from './access.ts';
import { KitButton } from './kit-button.tsx';

const RETRY_MS = 5000;

const KitRepair = lazy(async () => ({ default: (await import('./kit-repair.tsx')).KitRepair }));

export function FailedScreen({ access, error }: { access: Access; error: unknown }): ReactNode {
  const { nodes } = access;
  const missing = error instanceof TooFewProvidersError ? error.missing : [];
  const isShort = error instanceof StrewError && error.code === 'too-few-providers';
  const isNewer = isNewerFormat(error);
  const title = isNewer ? 'The vault needs a newer Strew' : 'The vault cannot be opened';
  // Each failure is a new error, so a new one shows that the last attempt has ended.
  const ended = useRef<unknown>(undefined);
  useEffect(() => {
    ended.current = error;
  }, [error]);
  useEffect(() => {
    if (!isShort) return;
    const leaving = new AbortController();
    const retry = (): void => {
      if (ended.current !== undefined) void access.retry();
      ended.current = undefined;
    };
    pollWhileInUse(retry, RETRY_MS, leaving.signal);
    return () => leaving.abort();
  }, [access, isShort]);
  const mayBeMoved = isShort || (error instanceof StrewError && error.code === 'not-found');
  return (
    <Screen
      icon={isNewer ? CircleArrowUp : CloudOff}
      title={isShort ? 'Too few providers answer' : title}
    >
      <div className="stack" role="alert">
        {isNewer ? <NewerFormatAdvice error={error} /> : <Cause error={error} />}
        {isShort && <p>The vault opens by itself when enough of them are back.</p>}
      </div>
      {error instanceof KitInDoubtError && (
        <Notice tone="info" title="Is this the newest kit?">
          <p>{KitInDoubtError.ADVICE}</p>
          <KitButton label="Open the newest kit" isSmall onKit={access.openKitInstead} />
        </Notice>
      )}
      {!nodes && mayBeMoved && access.kit && (
        <Suspense>
          <KitRepair
            access={access}
            kit={access.kit}
            offersKit={!(error instanceof KitInDoubtError)}
          />
        </Suspense>
      )}
      {nodes && !isNewer && (
        <ProviderList
          providers={nodes.labels.map((label) => ({
            label,
            fault: missing.find((it) => it.provider === label)?.cause,
          }))}
          nodes={nodes}
          onSwitched={access.retry}
        />
      )}
      <div className="actions">
        <button type="button" className="button primary" onClick={access.retry}>
          Try again
        </button>
        <button type="button" className="button" onClick={access.chooseAnother}>
          Open another vault
        </button>
      </div>
    </Screen>
  );
}
