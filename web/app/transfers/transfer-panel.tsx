import './transfers.css';
import { Ban, ChevronDown, ChevronUp, Pause, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from '../parts/icon-button.tsx';
import { useStore } from '../state/store.ts';
import { TransferItem } from './transfer-item.tsx';
import type { Transfers } from './transfers.ts';

export function TransferPanel({ transfers }: { transfers: Transfers }): ReactNode {
  const list = useStore(transfers.list);
  const { text, fraction, unfinished, isAllPaused, needsAttention } = useStore(transfers.summary);
  const [isOpen, setIsOpen] = useState(true);
  if (list.length === 0) return null;
  const actsOnAll = unfinished > (isOpen ? 1 : 0);
  return (
    <section className="transfers card" aria-label="Transfers">
      <div className="transfers-heading">
        <div>
          <h2>Transfers</h2>
          <p className={needsAttention ? 'needs-attention' : undefined}>{text}</p>
        </div>
        <div className="actions">
          {unfinished < list.length && (
            <button type="button" className="button quiet" onClick={transfers.clearFinished}>
              Clear finished
            </button>
          )}
          {actsOnAll && (
            <>
              <IconButton
                icon={isAllPaused ? Play : Pause}
                label={isAllPaused ? 'Resume all' : 'Pause all'}
                onClick={isAllPaused ? transfers.resumeAll : transfers.pauseAll}
              />
              <IconButton icon={Ban} label="Cancel all" onClick={transfers.cancelAll} />
            </>
          )}
          <IconButton
            icon={isOpen ? ChevronDown : ChevronUp}
            label={isOpen ? 'Collapse the panel' : 'Expand the panel'}
            onClick={() => setIsOpen(!isOpen)}
          />
        </div>
      </div>
      {actsOnAll && <progress aria-label="All transfers" value={fraction} />}
      {isOpen && (
        <ul className="transfer-list">
          {list.map((listed) => (
            <TransferItem key={listed.transfer.id} {...listed} />
          ))}
        </ul>
      )}
    </section>
  );
}
