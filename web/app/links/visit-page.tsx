import './visit.css';
import { CalendarX, CloudOff, Link2Off, LockKeyhole, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { messageOf, StrewError } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { Screen } from '../parts/screen.tsx';
import { SecretForm } from '../parts/secret-form.tsx';
import { Shell } from '../shell/shell.tsx';
import { useStore } from '../state/store.ts';
import { TransferPanel } from '../transfers/transfer-panel.tsx';
import { SharedView } from './shared-view.tsx';
import { Visit } from './visit.ts';

/** What a link opens, for someone who may never have heard of Strew. */
export function VisitPage({ ticket }: { ticket: string }): ReactNode {
  const [visit] = useState(() => new Visit(`#link=${ticket}`));
  const stage = useStore(visit.stage);
  useEffect(() => {
    void visit.open();
    return () => visit.close();
  }, [visit]);
  return (
    <div className="visit">
      <Shell dock={<TransferPanel transfers={visit.transfers} />}>
        <CrashGuard>
          {stage.name === 'opening' && (
            <p className="opening" role="status">
              Opening the link…
            </p>
          )}
          {stage.name === 'locked' && <Locked visit={visit} {...stage} />}
          {stage.name === 'failed' && <Failed error={stage.error} onRetry={() => visit.open()} />}
          {stage.name === 'open' && <SharedView visit={visit} shared={stage.shared} />}
        </CrashGuard>
      </Shell>
    </div>
  );
}

function Locked(props: { visit: Visit; isChecking: boolean; refusal?: string }): ReactNode {
  const { visit, isChecking, refusal } = props;
  return (
    <Screen icon={LockKeyhole} title="This link has a password">
      <p>
        Ask whoever sent you the link. The password decrypts the files here, and is sent nowhere.
      </p>
      <SecretForm
        label="Password"
        autoComplete="off"
        isChecking={isChecking}
        refusal={refusal}
        onTry={(password) => void visit.open(password)}
      >
        <button type="submit" className="button primary" disabled={isChecking}>
          {isChecking ? 'Opening…' : 'Open'}
        </button>
      </SecretForm>
    </Screen>
  );
}

function Failed({ error, onRetry }: { error: unknown; onRetry(): void }): ReactNode {
  const code = error instanceof StrewError ? error.code : undefined;
  if (code === 'revoked') {
    return (
      <Screen icon={Link2Off} title="This link was revoked">
        <p>
          Its files are no longer stored. If you still need them, ask the sender for a new link.
        </p>
      </Screen>
    );
  }
  if (code === 'expired') {
    return (
      <Screen icon={CalendarX} title="This link has expired">
        <p>{messageOf(error)} If you still need its files, ask the sender for a new one.</p>
      </Screen>
    );
  }
  const isAway = code === 'too-few-providers';
  return (
    <Screen
      icon={isAway ? CloudOff : TriangleAlert}
      title={isAway ? 'The files cannot be reached right now' : 'This link cannot be opened'}
    >
      {isAway && (
        <p>Too few of the servers that hold them answer. Check your connection, or try later.</p>
      )}
      <Cause error={error} />
      {(isAway || !code) && (
        <button type="button" className="button primary" onClick={onRetry}>
          Try again
        </button>
      )}
    </Screen>
  );
}
