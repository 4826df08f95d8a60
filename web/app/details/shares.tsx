import { type ReactNode, useCallback } from 'react';
import {
  count,
  describeCoding,
  type FileEntry,
  formatLayout,
  piecesNeeded,
  schemeById,
} from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { HealthBadge } from '../files/health-badge.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { ROLES } from '../protection/share-picture.tsx';
import { linkWith } from '../state/address.ts';
import { capitalised, formatFactor, withoutAddresses } from '../words.ts';
import { Facts } from './facts.tsx';

const TONES = { stored: 'good', unreachable: 'warn', missing: 'bad', damaged: 'bad' };

/** A file's scheme, its health, and where each share lives. */
export function Shares({ file }: { file: FileEntry }): ReactNode {
  const vault = useVault();
  const load = useCallback(async () => ({ details: await vault.details(file) }), [vault, file]);
  const { value, error } = useFromVault(load);
  if (error !== undefined) {
    return <FailureNotice title="Its shares cannot be looked up" error={error} />;
  }
  if (!value) return <small>Looking up its shares…</small>;
  if (!value.details)
    return <small>An empty file has no shares, and lasts as long as the vault.</small>;
  const { health, stripes, shares } = value.details;
  const { coding, survivesNow, survivesAtBest } = health;
  const { roles, storageFactor } = describeCoding(coding);
  return (
    <>
      <section>
        <h3>Protection</h3>
        <Facts
          facts={{
            Scheme: schemeById(coding.scheme).title,
            Layout: `${formatLayout(coding)} (${formatFactor(storageFactor)})`,
            Safety: (
              <HealthBadge
                isExplained
                totals={{ survivesNow, isWeakened: survivesNow < coding.r }}
              />
            ),
          }}
        />
        {survivesAtBest < 0 && <p>Too few shares are left to repair it. Upload it again.</p>}
        {survivesAtBest >= 0 && survivesAtBest < coding.r && (
          <a className="button small" href={linkWith('view', 'health')}>
            Repair its shares
          </a>
        )}
      </section>
      <section>
        <h3>Shares</h3>
        <small>
          Any {piecesNeeded(coding)} of the {roles.length} bring the file back.
        </small>
        <ul className="share-places" aria-label="Shares">
          {shares.map(({ index, role, provider, state, packs }) => {
            const { icon: Icon, words } = ROLES[role];
            return (
              <li key={`${index} ${provider} ${state}`}>
                <span className={`share-group ${role}`}>
                  <span className="share">
                    <Icon size={14} />
                  </span>
                </span>
                <div title={provider}>
                  <bdi>{provider ? withoutAddresses(provider) : 'No provider'}</bdi>
                  <small>
                    Share {index + 1}, {words}
                    {packs < stripes && `, in ${packs} of ${count(stripes, 'stripe')}`}
                  </small>
                </div>
                <span className={`share-state tone-${TONES[state]}`}>{capitalised(state)}</span>
              </li>
            );
          })}
        </ul>
      </section>
    </>
  );
}
