import { type ReactNode, useCallback } from 'react';
import { describeLastVerify, type LastVerify } from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import type { Current } from '../state/use-current.ts';
import { formatTime, withoutAddresses } from '../words.ts';

export function useLastVerify(): Current<LastVerify | undefined> {
  const vault = useVault();
  return useFromVault(useCallback(() => vault.lastVerify(), [vault]));
}

/** When any device last verified the vault, and what it found unless that has been repaired. */
export function LastVerifyLines({ last }: { last: Current<LastVerify | undefined> }): ReactNode {
  if (!('value' in last)) return null;
  const { found = [], repairedTime } = last.value ?? {};
  return (
    <div className="last-verify">
      <p>{describeLastVerify(last.value, formatTime)}</p>
      {found.length > 0 && repairedTime === undefined && (
        <ul aria-label="What the last verify found">
          {found.map((sentence) => (
            <li key={sentence}>
              <bdi>{withoutAddresses(sentence)}</bdi>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
