import './links.css';
import { Link2, LockKeyhole } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import {
  count,
  DAY_MS,
  describeEnforcement,
  describeLinkSurvival,
  describeLinkTrouble,
  describeRevocation,
  formatBytes,
  type Link,
  type Revocation,
  splitPath,
} from '../../engine/index.ts';
import { useFromVault, useVault, useVaultWatch } from '../drive/use-vault.ts';
import { EntryIcon } from '../files/entry-icon.tsx';
import { Name } from '../files/name.tsx';
import { EmptyList } from '../list/placeholders.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { useAction } from '../state/use-action.ts';
import { formatTime, quoted, withoutAddresses } from '../words.ts';
import { LinkField } from './link-field.tsx';

const LEAST_RELOAD_MS = 5000;
const ACTIONS = { live: 'Revoke', unfinished: 'Revoke', expired: 'Delete', revoked: 'Try again' };

export function LinksPage(): ReactNode {
  const vault = useVault();
  const load = useCallback(() => vault.links.list(), [vault]);
  const { value: links, error } = useFromVault(load);
  const { reload } = useVaultWatch();
  // An expiry changes nothing in the vault, so no event tells of it.
  useEffect(() => {
    const next = Math.min(...(links ?? []).map(({ url, expires }) => (url && expires) || Infinity));
    const delay = Math.max(next - Date.now(), LEAST_RELOAD_MS);
    const timer = delay < DAY_MS ? setTimeout(reload, delay) : undefined;
    return () => clearTimeout(timer);
  }, [links, reload]);
  const [chosen, setChosen] = useState<Link>();
  const [outcome, setOutcome] = useState<Revocation>();
  return (
    <div className="links-page">
      <h1 className="page-title">Shared links</h1>
      {outcome && <Outcome revocation={outcome} onDismiss={() => setOutcome(undefined)} />}
      <FailureNotice title="The links cannot be listed" error={error} />
      {links?.length === 0 && (
        <div className="card links-empty">
          <EmptyList icon={Link2} title="Nothing is shared">
            <p>
              Select files or folders, and choose Share. The link will be here until it expires or
              you revoke it.
            </p>
          </EmptyList>
        </div>
      )}
      {links && links.length > 0 && (
        <ul className="card link-list" aria-label="Links">
          {links.map((link) => (
            <LinkItem key={link.id} link={link} onRevoke={() => setChosen(link)} />
          ))}
        </ul>
      )}
      {chosen && (
        <RevokeDialog link={chosen} onRevoked={setOutcome} onClose={() => setChosen(undefined)} />
      )}
    </div>
  );
}

function nameOf({ path, selection }: Link): string {
  if (!selection) return splitPath(path).name || 'All files';
  const { items, names } = selection;
  return names.join(', ') + (items > names.length ? ` and ${items - names.length} more` : '');
}

function LinkItem({ link, onRevoke }: { link: Link; onRevoke(): void }): ReactNode {
  const { type, path, files, bytes, created, expires, state, url, hasPassword } = link;
  const name = nameOf(link);
  const facts = [
    type === 'folder' && count(files, 'file'),
    formatBytes(bytes),
    `shared ${formatTime(created)}`,
    expires &&
      state !== 'revoked' &&
      `${state === 'expired' ? 'expired' : 'expires'} ${formatTime(expires)}`,
  ];
  return (
    <li>
      <EntryIcon entry={{ type, name }} />
      <div className="link-about">
        <strong title={path}>
          <Name of={name} />
        </strong>
        <small>{facts.filter(Boolean).join(' · ')}</small>
      </div>
      {hasPassword && (
        <span className="badge tone-accent">
          <LockKeyhole size={12} />
          <span className="unseen-on-phones">Password</span>
        </span>
      )}
      <button
        type="button"
        className="button small"
        aria-label={`${ACTIONS[state]}: ${name}`}
        onClick={onRevoke}
      >
        {ACTIONS[state]}
      </button>
      <div className="link-more">
        {url && <LinkField url={url} />}
        <small>{standingOf(link)}</small>
      </div>
    </li>
  );
}

function standingOf(link: Link): string {
  const { url, notEnforcedBy } = link;
  const lapse =
    url && notEnforcedBy.length > 0 ? ` At its expiry: ${describeEnforcement(notEnforcedBy)}` : '';
  return withoutAddresses((describeLinkTrouble(link) ?? describeLinkSurvival(link)) + lapse);
}

function Outcome({
  revocation,
  onDismiss,
}: {
  revocation: Revocation;
  onDismiss(): void;
}): ReactNode {
  const dismiss = { label: 'Dismiss', onClick: onDismiss };
  const words = withoutAddresses(describeRevocation(revocation));
  if (revocation.waitingFor.length + revocation.former === 0)
    return <Notice tone="good" title={words} dismiss={dismiss} />;
  return (
    <Notice tone={revocation.mayStillOpen ? 'bad' : 'warn'} title={words} dismiss={dismiss}>
      {revocation.waitingFor.length > 0 && (
        <p>Try again when they are back. A repair, or freeing space, also finishes it.</p>
      )}
    </Notice>
  );
}

interface RevokeProps {
  link: Link;
  onRevoked(revocation: Revocation): void;
  onClose(): void;
}

function RevokeDialog({ link, onRevoked, onClose }: RevokeProps): ReactNode {
  const vault = useVault();
  const { isBusy, error, run } = useAction();
  const revoke = async (): Promise<void> => {
    onRevoked(await vault.links.revoke(link.id));
    onClose();
  };
  const isFirstTry = link.state === 'live' || link.state === 'unfinished';
  return (
    <Dialog
      title={`${isFirstTry ? 'Revoke the link to' : 'Delete the link’s copy of'} ${quoted(nameOf(link))}?`}
      onClose={onClose}
      actions={
        <button
          type="button"
          className="button danger"
          disabled={isBusy}
          onClick={() => run(revoke)}
        >
          {isBusy ? 'Deleting…' : isFirstTry ? 'Revoke' : 'Delete'}
        </button>
      }
    >
      <p>
        {isFirstTry &&
          'The link stops working for good, though people keep what they have downloaded. '}
        Your own files stay as they are.
      </p>
      <FailureNotice title="The link is not revoked" error={error} />
    </Dialog>
  );
}
