import type { Chunking } from '../../engine/index.ts';
import {
  type Coding,
  chooseCoding,
  chooseVaultCoding,
  LayoutError,
  type SchemeId,
  schemeById,
} from '../../engine/index.ts';

/** The new vault's k and r, and the scheme for its files. */
export interface Plan {
  k: number;
  r: number;
  scheme: SchemeId;
  /** For the vault's zone, where it is not to be the default. */
  chunking?: Chunking | undefined;
}

/** What is left open is chosen so that the vault could be keyless, where that leaves a spare. */
export function planFor(providers: number, r?: number): Plan {
  const couldBeKeyless = providers - (r ?? 1) >= 2;
  const { scheme, ...layout } = chooseVaultCoding(providers, couldBeKeyless, { r });
  return { scheme, k: layout.k, r: layout.r };
}

/** Undefined when the scheme does not fit so few providers, or so small a k. */
export function codingOf(providers: number, { k, r, scheme }: Plan): Coding | undefined {
  try {
    // A deduplicating scheme takes the zone's layout, and a new vault's zone has the vault's own.
    const request = schemeById(scheme).deduplication ? { k, r } : { r };
    return chooseCoding(scheme, request, { providers, maxR: r }, { k });
  } catch (error) {
    if (error instanceof LayoutError) return undefined;
    throw error;
  }
}
