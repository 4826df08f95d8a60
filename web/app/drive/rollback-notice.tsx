import type { ReactNode } from 'react';
import { count } from '../../engine/util/text.ts';
import { Notice } from '../parts/notice.tsx';
import { linkWith } from '../state/address.ts';
import { useVault, useVaultStatus, useVaultWatch } from './use-vault.ts';

export function RollbackNotice(): ReactNode {
  const vault = useVault();
  const { reload } = useVaultWatch();
  const { rollback } = useVaultStatus();
  if (!rollback) return null;
  const { message, files, isSetAside } = rollback;
  const onClick = (): void => void vault.dismissRollback().then(reload);
  return (
    <Notice
      tone="warn"
      title="Your latest changes are no longer at your providers"
      {...(!isSetAside && { dismiss: { label: 'Dismiss the notice of lost changes', onClick } })}
    >
      <p>{message}</p>
      {files.length > 0 && (
        <details>
          <summary>{count(files.length, 'file')} to store again</summary>
          <ul className="findings">
            {files.map((path) => (
              <li key={path}>{path}</li>
            ))}
          </ul>
        </details>
      )}
      {isSetAside && (
        <a className="button small" href={linkWith('view', 'health')}>
          Accept the loss under Free space
        </a>
      )}
    </Notice>
  );
}
