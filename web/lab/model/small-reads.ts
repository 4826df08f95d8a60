import { DATA_PIECE_BYTES, piecesNeeded, type StripeShape } from '../../engine/schemes/index.ts';
import { at, range } from '../../engine/util/index.ts';
import { runsOf } from '../measure/sample-stripe.ts';
import { SMALL_READ_BYTES } from '../measure/scheme-workloads.ts';

/** Where a series of random reads goes: to every data piece in turn, so to every data provider. */
export function smallReadOffsets(shape: StripeShape, count: number): number[] {
  const pieces = Math.floor(shape.fileBytes / DATA_PIECE_BYTES);
  return range(0, count).map((i) => (i % pieces) * DATA_PIECE_BYTES);
}

/** The bytes of each request that a random read makes of one pack: its pieces, and their keys. */
export function rangesForSmallRead(shape: StripeShape, offset: number): number[] {
  const chunks = shape.partsOf({ offset, length: SMALL_READ_BYTES }).map(({ chunk }) => chunk);
  return runsOf(chunks).map(([first, end]) => shape.spans(first, end).length);
}

/** The packs that a random read fetches from. */
export function packsForSmallRead(shape: StripeShape, offset: number): number[] {
  const { shortcut } = at(shape.partsOf({ offset, length: SMALL_READ_BYTES }), 0);
  return shortcut ?? range(0, piecesNeeded(shape.coding));
}
