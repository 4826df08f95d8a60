import { timeSlices } from '../../engine/index.ts';

const RUN_LENGTH = 512;

export type Compare<Item> = (a: Item, b: Item) => number;

export interface Column<Item> {
  /** Its cells have the class `column-ID`. */
  id: string;
  title: string;
  /** Without one, the list cannot be sorted by it. */
  compare?: Compare<Item>;
}

export interface Order {
  /** A column's id. */
  by: string;
  isDescending: boolean;
}

/** "2" before "10", and "a" beside "A". */
export const compareNames = new Intl.Collator(undefined, { numeric: true }).compare;

/** Names start from A, and numbers from the largest. The same column again turns the order round. */
export function nextOrder(order: Order, by: string): Order {
  return { by, isDescending: order.by === by ? !order.isDescending : by !== 'name' };
}

/** The first column breaks ties. */
export function comparisonFor<Item>(columns: Column<Item>[], order: Order): Compare<Item> {
  const chosen = columns.find(({ id }) => id === order.by)?.compare;
  const first = columns[0]?.compare;
  const sign = order.isDescending ? -1 : 1;
  return (a, b) => sign * (chosen?.(a, b) ?? 0) || (first?.(a, b) ?? 0);
}

/** A stable merge sort that keeps giving the page its thread back: 100,000 names take a second. */
export async function sortInSlices<Item>(
  items: readonly Item[],
  compare: Compare<Item>,
  signal: AbortSignal,
): Promise<Item[]> {
  const slice = timeSlices();
  const rest = async (): Promise<void> => {
    await slice();
    signal.throwIfAborted();
  };
  const merge = async (left: Item[], right: Item[]): Promise<Item[]> => {
    const merged: Item[] = [];
    let [i, j] = [0, 0];
    while (i < left.length && j < right.length) {
      const isLeft = compare(left[i] as Item, right[j] as Item) <= 0;
      if (merged.push((isLeft ? left[i++] : right[j++]) as Item) % RUN_LENGTH === 0) await rest();
    }
    return merged.concat(left.slice(i), right.slice(j));
  };
  let runs: Item[][] = [];
  for (let start = 0; start < items.length; start += RUN_LENGTH) {
    runs.push(items.slice(start, start + RUN_LENGTH).sort(compare));
    await rest();
  }
  while (runs.length > 1) {
    const shorter = runs;
    runs = [];
    for (let i = 0; i < shorter.length; i += 2)
      runs.push(await merge(shorter[i] ?? [], shorter[i + 1] ?? []));
  }
  return runs[0] ?? [];
}
