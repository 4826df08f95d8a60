import { isLeftOut, type Listings } from './listings.ts';

/** Deleting fewer files than this is ordinary work, unless none is left. */
const FEW_FILES = 5;

export interface Missing {
  side: 'local' | 'vault';
  gone: number;
  /** The files of the last sync that the other side still has. */
  total: number;
}

/** The side that has lost all of its files, or more than half, as an unmounted disk has. */
export function mostlyGone({ local, vault, state }: Listings): Missing | undefined {
  const stored = new Map(
    [...vault.files].flatMap(([path, { current }]) => (current ? [[path, current]] : [])),
  );
  const sides = [
    ['local', local.files, stored],
    ['vault', stored, local.files],
  ] as const;
  for (const [side, files, others] of sides) {
    // A new file of the same size counts as the missing one, renamed.
    const arrivals = new Map<number, number>();
    for (const [path, { size }] of files)
      if (!state.files.has(path) && !isLeftOut(local, path))
        arrivals.set(size, (arrivals.get(size) ?? 0) + 1);
    let [gone, total] = [0, 0];
    for (const [path, { size }] of state.files) {
      if (isLeftOut(local, path) || !others.has(path)) continue;
      total += 1;
      if (files.has(path)) continue;
      const renamed = arrivals.get(size) ?? 0;
      if (renamed > 0) arrivals.set(size, renamed - 1);
      else gone += 1;
    }
    const isAll = gone === total && (gone > 1 || files.size === 0);
    if (2 * gone > total && (gone >= FEW_FILES || isAll)) return { side, gone, total };
  }
  return undefined;
}
