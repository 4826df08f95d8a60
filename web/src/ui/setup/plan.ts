import { type Coding, chooseVaultCoding, LayoutError, type SchemeId } from '../../engine/index.ts';
import { chooseCoding } from '../../engine/schemes/layouts.ts';

/** The new vault's k and r, and the scheme for its files. */
export interface Plan {
  k: number;
  r: number;
  scheme: SchemeId;
}

/** What is left open is chosen so that the vault could be keyless, where that leaves a spare. */
export function planFor(providers: number, r?: number): Plan {
  const couldBeKeyless = providers - (r ?? 1) >= 2;
  const { scheme, ...layout } = chooseVaultCoding(providers, couldBeKeyless, { r });
  return { scheme, k: layout.k, r: layout.r };
}

/** Undefined when the scheme does not fit so few providers. */
export function codingOf(providers: number, { k, r, scheme }: Plan): Coding | undefined {
  try {
    return chooseCoding(scheme, { r }, { providers, maxR: r }, { k });
  } catch (error) {
    if (error instanceof LayoutError) return undefined;
    throw error;
  }
}
