import { ArrowDown, ArrowUp, Ban, Check, CircleAlert, Pause, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { TooFewProvidersError } from '../../engine/index.ts';
import { Cause } from '../parts/cause.tsx';
import { Notice } from '../parts/notice.tsx';
import { useStore } from '../state/store.ts';
import { PauseNotice } from './pause-notice.tsx';
import { ProviderParts } from './provider-parts.tsx';
import { SkippedList } from './skipped-list.tsx';
import { describeStatus } from './status.ts';
import { isOver, type Transfer, type TransferView } from './transfer.ts';
import type { ListedTransfer } from './transfers.ts';

export function TransferItem({ transfer, retry, dismiss }: ListedTransfer): ReactNode {
  const view = useStore(transfer.view);
  const { phase, totalBytes, doneBytes, pause, hold, skipped = [], error } = view;
  const { headline, details } = describeStatus(transfer.direction, view);
  return (
    <li className="transfer" data-direction={transfer.direction} data-phase={phase}>
      <StatusIcon direction={transfer.direction} view={view} />
      <div className="transfer-text">
        <bdi>{transfer.title}</bdi>
        <p>
          <span role="status">{headline}</span>
          {details.map((detail) => ` · ${detail}`).join('')}
        </p>
      </div>
      <div className="actions">
        {(phase === 'failed' || phase === 'cancelled') && (
          <button type="button" className="button small" onClick={retry}>
            Try again
          </button>
        )}
        {phase === 'running' && hold && (
          <button type="button" className="button small" onClick={hold.toggle}>
            {hold.isOn ? 'Resume' : 'Pause'}
          </button>
        )}
        {isOver(phase) ? (
          <button type="button" className="icon-button" aria-label="Dismiss" onClick={dismiss}>
            <X size={16} />
          </button>
        ) : (
          <button type="button" className="button small" onClick={transfer.cancel}>
            {phase === 'finishing' ? 'Skip the rest' : 'Cancel'}
          </button>
        )}
      </div>
      {phase === 'running' && (
        <div className="transfer-more">
          <progress aria-label="Progress" value={totalBytes > 0 ? doneBytes / totalBytes : 0} />
          {pause ? <PauseNotice pause={pause} /> : <ProviderParts providers={view.providers} />}
        </div>
      )}
      {phase === 'failed' && (
        <div className="transfer-more">
          <Failure error={error} />
        </div>
      )}
      {skipped.length > 0 && (
        <div className="transfer-more">
          <SkippedList skipped={skipped} />
        </div>
      )}
    </li>
  );
}

function Failure({ error }: { error: unknown }): ReactNode {
  const isShort = error instanceof TooFewProvidersError;
  return (
    <Notice
      tone="bad"
      title={isShort ? 'Bring more providers back, then try again' : 'It could not be finished'}
    >
      <Cause error={error} />
    </Notice>
  );
}

function StatusIcon(props: { direction: Transfer['direction']; view: TransferView }): ReactNode {
  const { phase, pause, hold, skipped = [] } = props.view;
  let [Icon, tone] = [props.direction === 'up' ? ArrowUp : ArrowDown, 'accent'];
  if (phase === 'done') [Icon, tone] = skipped.length ? [CircleAlert, 'warn'] : [Check, 'good'];
  else if (phase === 'failed') [Icon, tone] = [CircleAlert, 'bad'];
  else if (phase === 'cancelled') [Icon, tone] = [Ban, 'plain'];
  else if (hold?.isOn) [Icon, tone] = [Pause, 'plain'];
  else if (pause) [Icon, tone] = [Pause, 'warn'];
  return (
    <span className={`transfer-icon tone-${tone}`}>
      <Icon size={16} />
    </span>
  );
}
