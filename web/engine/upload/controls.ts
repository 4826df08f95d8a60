import { StrewError } from '../errors.ts';
import type { ProviderSet } from '../providers/provider-set.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount, piecesNeeded } from '../schemes/scheme.ts';

export interface SkipOffer {
  id: string;
  label: string;
  /** The losses that the upload's files survive without it, if all the others take their packs. */
  survives: number;
}

/** By id: the providers that have already failed to take a pack. */
type Lacking = ReadonlyMap<string, unknown>;

/** The providers that the user has told an upload to go on without, and what that costs. */
export class Skips {
  readonly ids = new Set<string>();
  readonly #providerSet: ProviderSet;
  readonly #coding: Coding;

  constructor(providerSet: ProviderSet, coding: Coding) {
    this.#providerSet = providerSet;
    this.#coding = coding;
  }

  /** Leaves out those that the files cannot do without. */
  offersFor(late: readonly string[], lacking: Lacking): SkipOffer[] {
    return late.flatMap((id) => {
      const label = this.#providerSet.get(id)?.label;
      const survives = this.#packsWithout(id, lacking) - piecesNeeded(this.#coding);
      return label !== undefined && survives >= 0 ? { id, label, survives } : [];
    });
  }

  /** Returns how many packs of each stripe can still be stored. */
  add(id: string, lacking: Lacking): number {
    const packs = this.#packsWithout(id, lacking);
    if (packs < piecesNeeded(this.#coding)) {
      throw new StrewError(
        'invalid',
        'The files could not be read without that provider. Wait for it, or cancel the upload.',
      );
    }
    this.ids.add(id);
    return packs;
  }

  #packsWithout(id: string, lacking: Lacking): number {
    return pieceCount(this.#coding) - new Set([id, ...this.ids, ...lacking.keys()]).size;
  }
}
