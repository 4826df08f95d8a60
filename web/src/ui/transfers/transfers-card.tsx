import './transfers.css';
import type { ReactNode } from 'react';
import { useStore } from '../state/store.ts';
import { TransferItem } from './transfer-item.tsx';
import type { Transfers } from './transfers.ts';

export function TransfersCard({ transfers }: { transfers: Transfers }): ReactNode {
  const list = useStore(transfers.list);
  if (list.length === 0) return null;
  return (
    <section className="transfers card" aria-label="Transfers">
      <div className="card-heading">
        <h2>Transfers</h2>
        <button type="button" className="button quiet" onClick={transfers.clearFinished}>
          Clear finished
        </button>
      </div>
      <ul className="transfer-list">
        {list.map((listed) => (
          <TransferItem key={listed.transfer.id} {...listed} />
        ))}
      </ul>
    </section>
  );
}
