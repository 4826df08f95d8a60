import type { Extent } from '../transfer/index.ts';
import type { AuditEvidence } from './evidence.ts';
import type { KnownRecord } from './known-record.ts';
import { partsOf } from './locate.ts';
import { copiesOf } from './moves.ts';
import { byKey, isMarked, isSwept, type Keyed } from './rows.ts';
import { View } from './view.ts';

/** 'there' includes a stripe that may be at providers which give no answer. */
export type StripeState = 'there' | 'freed' | 'lost';

/** Where data stands at the providers, whatever the records outside the snapshots claim. */
export class StripeStates {
  /** With all that those records add, and none of their removals and sweeps. */
  readonly view: View;
  /** Stripes that trusted records have swept. To miss those is no loss. */
  swept: ReadonlySet<string> = new Set();
  readonly #evidence: AuditEvidence;

  constructor(base: View, records: readonly KnownRecord[], evidence: AuditEvidence) {
    const isAddition = ({ row }: Keyed): boolean =>
      row !== undefined && !(row.type === 'stripe' && isMarked(row));
    const tail = records.flatMap(({ rows }) => rows.filter(isAddition)).sort(byKey);
    this.view = new View(base.data, { ...base, tail });
    this.#evidence = evidence;
  }

  /** Of the stripe's own packs. */
  async own(id: string): Promise<StripeState> {
    if (isSwept(await this.view.stripeRow(id)) || this.swept.has(id)) return 'freed';
    return (await this.holdsPacks(id)) ? 'there' : 'lost';
  }

  /** Even if a record outside the snapshots has swept it. */
  async holdsPacks(id: string): Promise<boolean> {
    const { stripe } = await this.view.stripeRow(id);
    return stripe !== undefined && (await this.#evidence.probe(stripe)) !== 'lost';
  }

  /** Of the stripe, or of the stripes that its data has been copied to. */
  async withCopies(id: string, via: readonly string[] = []): Promise<StripeState> {
    const states = [await this.own(id)];
    for (const { to } of (await this.view.stripeRow(id)).moves) {
      if (!via.includes(to)) states.push(await this.withCopies(to, [...via, id]));
    }
    return bestOf(states);
  }

  /** Of the worst of them. */
  async ofExtents(extents: readonly Extent[]): Promise<StripeState> {
    for (const extent of extents) {
      for (const part of await partsOf(this.view, extent)) {
        const state = await this.#ofExtent(part);
        if (state !== 'there') return state;
      }
    }
    return 'there';
  }

  /** Moves that run in a circle end there. To fail on them would keep the owner from discarding them. */
  async #ofExtent(extent: Extent, via: readonly string[] = []): Promise<StripeState> {
    const states = [await this.own(extent.stripe)];
    const way = [...via, extent.stripe];
    for (const copy of copiesOf(extent, (await this.view.stripeRow(extent.stripe)).moves, [])) {
      if (!way.includes(copy.stripe)) states.push(await this.#ofExtent(copy, way));
    }
    return bestOf(states);
  }
}

function bestOf(copies: readonly StripeState[]): StripeState {
  if (copies.includes('there')) return 'there';
  return copies.includes('lost') ? 'lost' : 'freed';
}
