import './drive.css';
import { type ReactNode, useState } from 'react';
import type { Problem } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { isNewerFormat, NewerFormatAdvice } from '../history/way-out.tsx';
import { Cause } from '../parts/cause.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { linkWith } from '../state/address.ts';
import { withoutAddresses } from '../words.ts';
import { useVault, useVaultStatus, useVaultWatch } from './use-vault.ts';

export function DriveNotices(): ReactNode {
  const { readOnly, problems, refreshError } = useVaultStatus();
  const [dismissed, setDismissed] = useState(0);
  return (
    <>
      {readOnly && (
        <Notice tone="warn" title="The vault is read-only until more providers answer">
          <Cause error={readOnly} />
        </Notice>
      )}
      {isNewerFormat(refreshError) ? (
        <Notice tone="bad" title="The vault needs a newer Strew">
          <NewerFormatAdvice error={refreshError} />
        </Notice>
      ) : (
        <FailureNotice title="The list of files may be out of date" error={refreshError} />
      )}
      <RollbackNotice />
      {problems.length > dismissed && (
        <Damage problems={problems} onDismiss={() => setDismissed(problems.length)} />
      )}
    </>
  );
}

function Damage({ problems, onDismiss }: { problems: Problem[]; onDismiss(): void }): ReactNode {
  const providers = new Set(problems.flatMap(({ provider }) => provider ?? []));
  const names = new Intl.ListFormat('en-GB').format([...providers].map(withoutAddresses));
  const hasGaps = problems.some(({ provider }) => provider === undefined);
  return (
    <Notice
      tone={hasGaps ? 'warn' : 'info'}
      title={names ? `Damaged or missing data at ${names}` : 'Part of the catalog is missing'}
      dismiss={{ label: 'Dismiss this notice', onClick: onDismiss }}
    >
      <p>
        Strew checks everything it reads, and uses the other providers in place of a bad copy.
        {hasGaps && ' Some files may be missing from the list, or out of date.'}
      </p>
      <details>
        <summary>{count(problems.length, 'finding')}</summary>
        <ul className="findings">
          {problems.map(({ message }) => (
            <li key={message}>{withoutAddresses(message)}</li>
          ))}
        </ul>
      </details>
      <a className="button small" href={linkWith('view', 'health')}>
        Check and repair it
      </a>
    </Notice>
  );
}

function RollbackNotice(): ReactNode {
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
