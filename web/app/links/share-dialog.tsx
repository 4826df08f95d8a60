import './links.css';
import { type ReactNode, useCallback, useEffect, useId, useState } from 'react';
import type { Entry, LinkPlan } from '../../engine/index.ts';
import {
  count,
  describeEnforcement,
  describeLinkPlan,
  describeNewLink,
  REACH_WARNINGS,
} from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { linkWith } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { describeStatus } from '../transfers/status.ts';
import { useTransfers } from '../transfers/transfers.ts';
import { formatTime, nameOrCount, withoutAddresses } from '../words.ts';
import { appAddress } from './app-address.ts';
import { ExpiryField } from './expiry-field.tsx';
import { HostAdvice } from './host-advice.tsx';
import { LinkField } from './link-field.tsx';
import { LinkTransfer } from './link-transfer.ts';

interface Props {
  entries: readonly Entry[];
  onClose(): void;
}

interface Started {
  transfer: LinkTransfer;
  plan: LinkPlan;
}

export function ShareDialog(props: Props): ReactNode {
  const [started, setStarted] = useState<Started>();
  return started ? (
    <Making {...props} {...started} onBack={() => setStarted(undefined)} />
  ) : (
    <Choosing {...props} onStart={setStarted} />
  );
}

function Choosing({
  entries,
  onClose,
  onStart,
}: Props & { onStart(started: Started): void }): ReactNode {
  const vault = useVault();
  const transfers = useTransfers();
  const { links } = vault;
  const [planning, setPlanning] = useState(() => links.plan(appAddress()));
  const { value: plan, error } = useLoaded(useCallback(() => planning, [planning]));
  const { value: all = [] } = useLoaded(useCallback(() => links.list(), [links]));
  const only = entries.length === 1 ? entries[0] : undefined;
  const earlier = all.filter((it) => it.path === only?.path && !it.selection && it.url).length;
  const [password, setPassword] = useState('');
  const [isShown, setShown] = useState(false);
  const formId = useId();
  const isPossible = plan !== undefined && plan.chosen.length > 0;

  const start = (expires: string | undefined): void => {
    if (!isPossible) return;
    let isFirst = true;
    transfers.start(() => {
      const request = {
        entries,
        expires,
        password: password || undefined,
        plan: isFirst ? plan : undefined,
      };
      const transfer = new LinkTransfer(vault, request);
      if (isFirst) onStart({ transfer, plan });
      isFirst = false;
      return transfer;
    });
  };
  return (
    <Dialog
      title={`Share ${nameOrCount(entries)}`}
      onClose={onClose}
      actions={
        <button type="submit" form={formId} className="button primary" disabled={!isPossible}>
          Create link
        </button>
      }
    >
      <p>
        Anyone with the link can view and download a copy of{' '}
        {only ? `this ${only.type} as it is` : 'these as they are'} now. They need no account, and
        see nothing else of yours.
      </p>
      {earlier > 0 && (
        <p>
          It has {count(earlier, 'link')} already, in{' '}
          <a className="text-link" href={linkWith('view', 'links')} onClick={onClose}>
            Shared links
          </a>
          .
        </p>
      )}
      <form
        id={formId}
        className="link-options"
        hidden={plan && !isPossible}
        onSubmit={(event) => {
          event.preventDefault();
          start(String(new FormData(event.currentTarget).get('expires')) || undefined);
        }}
      >
        <label className="field">
          Password (optional)
          <input
            type={isShown ? 'text' : 'password'}
            autoComplete="new-password"
            data-focus-first
            maxLength={256}
            value={password}
            onChange={({ target }) => setPassword(target.value)}
          />
        </label>
        <label className="check">
          <input type="checkbox" checked={isShown} onChange={() => setShown(!isShown)} />
          Show it
        </label>
        <ExpiryField plan={plan} />
      </form>
      <FailureNotice title="The providers could not be checked" error={error} />
      {!plan && error === undefined && <small role="status">Checking the providers…</small>}
      {plan && !isPossible && <Notice tone="bad" title={describeLinkPlan(plan)} />}
      {isPossible && <ReachNotice plan={plan} />}
      {plan && (
        <HostAdvice plan={plan} onCheckAgain={() => setPlanning(links.plan(appAddress()))} />
      )}
    </Dialog>
  );
}

function Making({
  entries,
  transfer,
  plan,
  onBack,
  onClose,
}: Props & Started & { onBack(): void }): ReactNode {
  const transfers = useTransfers();
  const view = useStore(transfer.view);
  const { phase, doneBytes, totalBytes, error } = view;
  const link = phase === 'done' ? transfer.link : undefined;
  const isOver = phase === 'done' || phase === 'failed';
  // The dialog tells the outcome, so the panel need not.
  useEffect(() => {
    if (isOver)
      transfers.list
        .get()
        .find((it) => it.transfer === transfer)
        ?.dismiss();
  }, [transfers, transfer, isOver]);
  const title = `Share ${nameOrCount(entries)}`;

  if (link) {
    return (
      <Dialog title={title} closeLabel="Done" onClose={onClose}>
        <LinkField url={link.url} isNew />
        <p role="status">
          The link is ready. {describeNewLink(link, plan)}{' '}
          {link.hasPassword && 'Send the password by another way: Strew cannot show it again.'}
        </p>
        {link.expires !== undefined && (
          <p>
            It expires on {formatTime(link.expires)}.{' '}
            {withoutAddresses(describeEnforcement(link.notEnforcedBy))}
          </p>
        )}
        <ReachNotice plan={plan} />
        <small>
          Changing or deleting your files leaves the link as it is. To end it now, revoke it in
          Shared links.
        </small>
      </Dialog>
    );
  }
  if (phase === 'failed') {
    const again = (
      <button type="button" className="button primary" onClick={onBack}>
        Try again
      </button>
    );
    return (
      <Dialog title={title} closeLabel="Close" actions={again} onClose={onClose}>
        <FailureNotice title="No link was made" error={error} />
      </Dialog>
    );
  }
  const cancel = (): void => {
    transfer.cancel();
    onClose();
  };
  return (
    <Dialog
      title={title}
      closeLabel="Hide"
      onClose={onClose}
      actions={
        <button type="button" className="button" onClick={cancel}>
          Cancel
        </button>
      }
    >
      <p role="status">Encrypting a copy under a key of its own…</p>
      <progress aria-label="Copying" value={totalBytes ? doneBytes / totalBytes : 0} />
      <small>
        {describeStatus('up', view).details.join(' · ') || 'Starting'}. If you hide this, the link
        will be in Shared links.
      </small>
    </Dialog>
  );
}

function ReachNotice({ plan: { reach } }: { plan: LinkPlan }): ReactNode {
  if (reach === 'anywhere') return null;
  return (
    <Notice tone="info" title={`For this ${reach} only`}>
      <p>{REACH_WARNINGS[reach]}</p>
    </Notice>
  );
}
