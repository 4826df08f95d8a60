import type { ReactNode } from 'react';
import type { Scheme } from '../../engine/index.ts';
import {
  type Coding,
  describeCoding,
  type SchemeId,
  SECRET_SCHEMES,
  type Vault,
} from '../../engine/index.ts';
import { RadioChoice } from '../parts/radio-choice.tsx';
import { formatFactor } from '../words.ts';
import { tryCoding } from './draft.ts';

interface Props {
  vault: Vault;
  chosen: SchemeId;
  onChoose(coding: Coding): void;
}

function groupOf({ family, keyHolder, deduplication }: Scheme): string {
  if (deduplication) return 'Encrypted, with repeats shared between vaults';
  if (family === 'secret-sharing') return 'Hidden by randomness, with no key at all';
  return keyHolder === 'catalog'
    ? 'Encrypted, with the key in your vault'
    : 'Encrypted, with the key spread over the shares';
}

export function SchemeChoices({ vault, chosen, onChoose }: Props): ReactNode {
  return (
    <div className="scheme-choices">
      {[...new Set(SECRET_SCHEMES.map(groupOf))].map((group) => (
        <fieldset key={group}>
          <legend>{group}</legend>
          {SECRET_SCHEMES.filter((scheme) => groupOf(scheme) === group).map(
            ({ id, title, deduplication }) => {
              const { coding } = tryCoding(vault, { scheme: id });
              const unfit = deduplication ? 'Needs a zone with a larger k' : 'Needs more providers';
              return (
                <RadioChoice
                  key={id}
                  title={title}
                  detail={
                    coding
                      ? `Stores ${formatFactor(describeCoding(coding).storageFactor)} · ${coding.r} may fail`
                      : unfit
                  }
                  name="scheme"
                  checked={id === chosen}
                  disabled={!coding}
                  onChange={() => coding && onChoose(coding)}
                >
                  <code>{id}</code>
                </RadioChoice>
              );
            },
          )}
        </fieldset>
      ))}
    </div>
  );
}
