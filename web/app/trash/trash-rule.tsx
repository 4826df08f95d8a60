import './trash-rule.css';
import { type ReactNode, useCallback } from 'react';
import { count } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { useLinkWith } from '../state/address.ts';

/** How long the trash is kept, and where its items go then. */
export function TrashRule(): ReactNode {
  const { retention } = useVault();
  const { value } = useFromVault(useCallback(() => retention.get(), [retention]));
  const settingsLink = useLinkWith('view', 'settings');
  const storageLink = useLinkWith('view', 'storage');
  const historyLink = useLinkWith('view', 'history');
  if (!value) return null;
  return (
    <p className="trash-rule">
      <small>
        {value.trashDays === null ? (
          'Items are kept until you delete them.'
        ) : (
          <>
            Items are kept for {count(value.trashDays, 'day')}, and then go when you{' '}
            <a href={storageLink}>free space</a>.
          </>
        )}{' '}
        <a href={settingsLink}>Change that in Settings</a>. Look in{' '}
        <a href={historyLink}>History</a> for what has been deleted from here.
      </small>
    </p>
  );
}
