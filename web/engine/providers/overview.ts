import { ProviderError } from '../errors.ts';
import type { ObjectKind, ObjectName } from '../format/index.ts';
import type { ListPage, Overview } from './provider.ts';

const MOST_RELISTINGS = 8;

/**
 * A listing takes time, so it can miss both a record that is deleted and the snapshot that was put
 * just before. It is steady once it has all the names of the listing before it.
 */
export async function listUntilSteady(
  first: readonly ObjectName[],
  list: () => Promise<ObjectName[]>,
): Promise<ObjectName[]> {
  let earlier = first;
  for (let tries = 0; tries < MOST_RELISTINGS; tries++) {
    const names = await list();
    const isListed = new Set(names);
    if (earlier.every((name) => isListed.has(name))) return names;
    earlier = names;
  }
  throw new ProviderError('transient', 'its listing wavers');
}

/** For a store that is near its objects: it makes the listings that its client would ask for. */
export async function overviewOf(
  firstPage: (kind: ObjectKind) => Promise<ListPage>,
  steady: boolean,
): Promise<Overview> {
  const roots = await firstPage('roots');
  const listRecords = async (): Promise<ObjectName[]> => {
    const { names, more } = await firstPage('records');
    if (more) throw new ProviderError('permanent', 'its records take several pages');
    return names;
  };
  try {
    const first = await listRecords();
    const names = steady ? await listUntilSteady(first, listRecords) : first;
    return { roots, records: { names, isSteady: steady } };
  } catch (error) {
    // The client then lists the records itself, and meets the cause if it lasts.
    if (error instanceof ProviderError) return { roots };
    throw error;
  }
}
