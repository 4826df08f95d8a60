import './share-picture.css';
import { Blend, Dices, Eye, Lock, type LucideIcon, Plus, VenetianMask } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PieceRole } from '../../engine/index.ts';

export const ROLES: Record<PieceRole, { icon: LucideIcon; words: string }> = {
  plain: { icon: Eye, words: 'readable' },
  encrypted: { icon: Lock, words: 'encrypted' },
  random: { icon: Dices, words: 'random' },
  masked: { icon: VenetianMask, words: 'masked' },
  mixed: { icon: Blend, words: 'mixed with random bytes' },
  parity: { icon: Plus, words: 'spare (parity)' },
};

/** A tile for each share of a file, grouped by what it holds. */
export function SharePicture({ roles }: { roles: PieceRole[] }): ReactNode {
  return (
    <div className={roles.length > 8 ? 'shares many' : 'shares'}>
      {[...new Set(roles)].map((role) => {
        const { icon: Icon, words } = ROLES[role];
        const amount = roles.filter((it) => it === role).length;
        return (
          <figure key={role} className={`share-group ${role}`}>
            <div>
              {[...Array(amount).keys()].map((number) => (
                <span key={number} className="share">
                  <Icon size={15} />
                </span>
              ))}
            </div>
            <figcaption>
              {amount} {words}
            </figcaption>
          </figure>
        );
      })}
    </div>
  );
}
