import type { VaultParts } from '../parts.ts';
import type { Clash, OnClash } from './clash.ts';
import { type MoveRequest, planMoves, requestsOf } from './move-plan.ts';
import { restoringRequests, type TrashItem } from './trash.ts';
import { type Arrival, planUpload } from './upload-plan.ts';

interface Stoppable {
  signal?: AbortSignal | undefined;
}

/** Finds the names that are taken before anything changes, so that a person can be asked. */
export class Clashes {
  readonly #parts: VaultParts;

  /** @internal */
  constructor(parts: VaultParts) {
    this.#parts = parts;
  }

  /** A folder that is uploaded merges with one of its name, which is no clash. */
  ofUpload(sources: readonly Arrival[], options: Stoppable = {}): Promise<Clash[]> {
    return gathered((onClash) => this.resolve(sources, onClash, options));
  }

  async ofMove(moves: readonly MoveRequest[]): Promise<Clash[]> {
    const { catalog } = this.#parts;
    const requests = await requestsOf(catalog, moves);
    return gathered((onClash) => planMoves(catalog, requests, onClash));
  }

  async ofRestore(items: readonly TrashItem[]): Promise<Clash[]> {
    const { catalog } = this.#parts;
    const requests = await restoringRequests(catalog, items);
    return gathered((onClash) => planMoves(catalog, requests, onClash));
  }

  /** What to upload instead of `sources`: those that are not skipped, at their new paths. */
  resolve<Item extends Arrival>(
    sources: readonly Item[],
    onClash: OnClash,
    { signal }: Stoppable = {},
  ): Promise<Item[]> {
    return this.#parts.session.run(signal, (it) =>
      planUpload(this.#parts.catalog, sources, onClash, it),
    );
  }
}

async function gathered(plan: (onClash: OnClash) => Promise<unknown>): Promise<Clash[]> {
  const clashes: Clash[] = [];
  await plan((clash) => {
    clashes.push(clash);
    return 'skip';
  });
  return clashes;
}
