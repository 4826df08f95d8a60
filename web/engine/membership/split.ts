import { byGeneration, type VaultConfig } from './root.ts';

export const OTHER_HALF = 'it belongs to the other half of this vault, which was split in two';

/**
 * Whether two generations lie on different branches, as when two halves of a vault lost sight of
 * each other and each gave the other up. Along one branch, the later generation knows every
 * provider of the earlier. An addition that never came into force also names an unknown provider,
 * but it agrees on who was retired.
 */
export function areSplit(one: VaultConfig, other: VaultConfig): boolean {
  const disagree = one.retired.some(({ id }, i) => (other.retired[i]?.id ?? id) !== id);
  return disagree && knowsMore(one, other) && knowsMore(other, one);
}

/** Of one provider's roots, oldest first. A forged one beside the root in force decides nothing. */
export function isOfOtherHalf(roots: readonly VaultConfig[], inForce: VaultConfig): boolean {
  const newest = roots.at(-1);
  if (!newest || !areSplit(newest, inForce)) return false;
  return roots.every((root) => byGeneration(root, inForce) !== 0);
}

function knowsMore(one: VaultConfig, other: VaultConfig): boolean {
  const known = new Set(everyIdOf(other));
  return everyIdOf(one).some((id) => !known.has(id));
}

function everyIdOf({ providers, retired }: VaultConfig): string[] {
  return [...providers, ...retired.map(({ id }) => id)];
}
