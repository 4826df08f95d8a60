import type { Assignment, Catalog } from '../catalog/index.ts';
import { ProviderError, type ProviderProblem } from '../errors.ts';
import {
  decodePackHead,
  linkObjectName,
  linkOf,
  measurePackHead,
  type ObjectName,
} from '../format/index.ts';
import type { ProviderSet, TrackedProvider } from '../providers/index.ts';
import type { TransferContext } from '../transfer/index.ts';
import { forEachAhead, sum } from '../util/index.ts';
import { LINKS, type LinkRecord, REVOCATIONS, readLinks, subjectOf } from './records.ts';

const DELETES_AT_ONCE = 4;
const MOST_HEAD_BYTES = 4096;
const LOWEST_HASH = '0'.repeat(64);

interface RevocationParts {
  catalog: Catalog;
  context: TransferContext;
}

export interface Revocation {
  /** Providers that may still hold a part of the copy. A collection or a repair tries them again. */
  waitingFor: ProviderProblem[];
  /** How many of its providers have left the vault, and so could not be asked. */
  former: number;
  /** Whether all those together are enough to serve the link. */
  mayStillOpen: boolean;
}

export interface LinkCleanup {
  expiredLinks: number;
  /** Objects, and their bytes. */
  deleted: number;
  freedBytes: number;
  left: string[];
}

/** Commits the revocation before deleting, so that the next collection or repair can finish it. */
export async function revokeLink(
  parts: RevocationParts,
  id: string,
  record: LinkRecord,
  signal: AbortSignal,
  holders = record.providers,
): Promise<Revocation> {
  const { catalog, context } = parts;
  const mark = REVOCATIONS.set({ waitingFor: holders }, id);
  await catalog.commit({ values: [mark] }, { signal });
  const failures = await atEach(context.providerSet, holders, async (provider) => {
    // Without its manifest the link is closed there, however long the packs take.
    if (record.ready) await provider.delete(linkObjectName(id, record.ready.manifest), { signal });
    const bounds = { after: linkObjectName(id, LOWEST_HASH), before: linkObjectName(id, 'g') };
    await deleteAll(provider, await provider.listAll('links', { ...bounds, signal }), signal);
  });
  const waitingFor = [...failures.keys()];
  await catalog.commit({ values: outcomeValues(id, waitingFor) }, { signal });
  const former = record.providers.filter((it) => !context.providerSet.ids.includes(it)).length;
  return {
    former,
    waitingFor: context.providerSet.problemsOf(waitingFor, (it) => failures.get(it)),
    mayStillOpen: waitingFor.length + former >= record.k,
  };
}

/**
 * Revokes expired links, and deletes all that is left of revoked ones, including what a put in flight
 * stored after the link was deleted. Gives what it deleted, and in sentences what is still to do.
 */
export async function finishRevocations(
  { catalog, context: { providerSet } }: RevocationParts,
  signal: AbortSignal,
): Promise<LinkCleanup> {
  const { records, revoked, expired } = await readLinks(catalog);
  const marks: Assignment[] = [];
  for (const [id, { providers }] of records) {
    if (!expired.has(id)) continue;
    revoked.set(id, providers);
    marks.push(REVOCATIONS.set({ waitingFor: providers }, id));
  }
  if (marks.length > 0) await catalog.commit({ values: marks }, { signal });
  const expiredLinks = expired.size;
  if (revoked.size === 0) return { expiredLinks, deleted: 0, freedBytes: 0, left: [] };
  let [deleted, freedBytes] = [0, 0];
  const failures = await atEach(providerSet, providerSet.ids, async (provider) => {
    const names = await provider.listAll('links', { signal });
    const dead = names.filter((name) => revoked.has(linkOf(name)));
    await forEachAhead(dead, DELETES_AT_ONCE, signal, async (name, signal) => {
      const size = await sizeOf(provider, name, signal);
      await provider.delete(name, { signal });
      deleted += 1;
      freedBytes += size;
    });
  });
  const values: Assignment[] = [];
  const left: string[] = [];
  for (const [id, record] of records) {
    const before = revoked.get(id);
    if (!before) continue;
    const waitingFor = before.filter((it) => failures.has(it));
    if (waitingFor.length === 0 || waitingFor.length < before.length) {
      values.push(...outcomeValues(id, waitingFor));
    }
    for (const { provider, cause } of providerSet.problemsOf(waitingFor, (it) =>
      failures.get(it),
    )) {
      left.push(
        `${provider} may still hold a part of the revoked link to ${subjectOf(record)}: ${cause}.`,
      );
    }
  }
  if (values.length > 0) await catalog.commit({ values }, { signal });
  return { expiredLinks, deleted, freedBytes, left };
}

/** Deletes the links' objects at a provider that has left the vault: nobody could revoke them later. */
export async function withdrawLinks(
  catalog: Catalog,
  oldProvider: TrackedProvider,
  signal: AbortSignal,
): Promise<void> {
  const { records, revoked } = await readLinks(catalog);
  if (records.size + revoked.size === 0) return;
  await causeOfFailure(async () => {
    const names = await oldProvider.listAll('links', { signal });
    const own = names.filter((name) => records.has(linkOf(name)) || revoked.has(linkOf(name)));
    await deleteAll(oldProvider, own, signal);
  });
}

/** An object's size, from its head; 0 if that cannot be read. */
async function sizeOf(
  provider: TrackedProvider,
  name: ObjectName,
  signal: AbortSignal,
): Promise<number> {
  try {
    const start = await provider.getRange(name, { offset: 0, length: MOST_HEAD_BYTES }, { signal });
    return measurePackHead(start) + sum(decodePackHead(start).spans.map(({ length }) => length));
  } catch {
    return 0;
  }
}

function outcomeValues(id: string, waitingFor: string[]): Assignment[] {
  const mark = REVOCATIONS.set({ waitingFor }, id);
  return waitingFor.length > 0 ? [mark] : [mark, LINKS.clear(id)];
}

/** The ids at which the task failed, each with the cause if it has its own. Former ones are left out. */
async function atEach(
  providerSet: ProviderSet,
  ids: readonly string[],
  task: (provider: TrackedProvider) => Promise<void>,
): Promise<Map<string, string | undefined>> {
  const failures = new Map<string, string | undefined>();
  const members = ids.filter((id) => providerSet.ids.includes(id));
  await Promise.all(
    members.map(async (id) => {
      const provider = await providerSet.reach(id);
      const cause = provider && (await causeOfFailure(() => task(provider)));
      if (!provider || cause) failures.set(id, cause);
    }),
  );
  return failures;
}

/** Undefined when the task succeeds. Only a provider's error is caught. */
export async function causeOfFailure(task: () => Promise<void>): Promise<string | undefined> {
  try {
    await task();
    return undefined;
  } catch (error) {
    if (error instanceof ProviderError) return error.message;
    throw error;
  }
}

function deleteAll(
  provider: TrackedProvider,
  names: readonly ObjectName[],
  signal: AbortSignal,
): Promise<void> {
  return forEachAhead(names, DELETES_AT_ONCE, signal, (name, signal) =>
    provider.delete(name, { signal }),
  );
}

export function describeRevocation({ waitingFor, former, mayStillOpen }: Revocation): string {
  if (waitingFor.length + former === 0) return 'The link is revoked, and its copy is deleted.';
  const list = waitingFor.map(({ provider, cause }) => `${provider}: ${cause}`).join('; ');
  return [
    mayStillOpen ? 'The link is revoked, but may still open.' : 'The link no longer opens.',
    list && `A part of its copy is not deleted yet at ${list}.`,
    former > 0 &&
      `${former} of its providers left the vault, and kept a part unless they answered at that time.`,
  ]
    .filter(Boolean)
    .join(' ');
}
