import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { sleep } from '../../../web/engine/util/async.ts';
import type { Rival } from '../claim.ts';
import { exists, ignoringSystemErrors, readTextIfPresent, sortedEntries } from '../files.ts';
import { Keeper } from './keeper.ts';
import { CHORES, type Chore, type ChoreResults, completeIndex } from './maintenance.ts';
import { SharedFolder } from './shared-folder.ts';

// An operator's commands reach a running node as files, like its tenants and tokens do.

const POLL_MS = 100;
const REPLY_ENDING = '.reply';
const REQUEST = new RegExp(`^[0-9a-f-]{36}\\.(${Object.keys(CHORES).join('|')})$`);

const Reply = v.pipe(
  v.string(),
  v.parseJson(),
  v.union([v.object({ result: v.looseObject({}) }), v.object({ error: v.string() })]),
);

const NOTHING_SHARED = { tenants: [], unreferencedBytes: 0 };

export interface ChoreOptions {
  signal?: AbortSignal;
  /** Called once, if a running node is asked to do it. */
  onAsking?(node: Rival): void;
}

/** Does the chore, or has the node that runs on the folder do it. */
export async function runChore<Name extends Chore>(
  data: string,
  chore: Name,
  { signal = new AbortController().signal, onAsking }: ChoreOptions = {},
): Promise<ChoreResults[Name]> {
  const shared = new SharedFolder(data);
  if (chore === 'reindex') await shared.create();
  else if (!(await shared.exists())) {
    return (chore === 'reclaim' ? { freedBytes: 0 } : NOTHING_SHARED) as ChoreResults[Name];
  }
  const request = join(shared.choresPath, `${randomUUID()}.${chore}`);
  try {
    for (let hasAsked = false; ; hasAsked = true) {
      const keeper = await Keeper.claim(shared, () => {});
      if (keeper instanceof Keeper) return await runAlone(keeper, chore, signal);
      if (!hasAsked) {
        await writeFile(request, '');
        onAsking?.(keeper);
      }
      await sleep(POLL_MS, signal);
      if (!(await exists(request))) return (await readReply(request)) as ChoreResults[Name];
    }
  } finally {
    for (const path of [request, request + REPLY_ENDING]) {
      await rm(path, { force: true }).catch(ignoringSystemErrors);
    }
  }
}

/** The node's side. A request is deleted once its reply is there. */
export async function answerRequests(keeper: Keeper, signal: AbortSignal): Promise<void> {
  for (const name of await sortedEntries(keeper.shared.choresPath)) {
    const chore = REQUEST.exec(name)?.[1] as Chore | undefined;
    if (!chore) continue;
    await keeper.checkClaim();
    const request = join(keeper.shared.choresPath, name);
    const reply = await CHORES[chore](keeper, signal).then(
      (result) => ({ result }),
      (error) => ({ error: messageOf(error) }),
    );
    // A node that is stopping leaves the chore to whoever asked.
    signal.throwIfAborted();
    if (!(await exists(request))) continue;
    await writeFile(request + REPLY_ENDING, JSON.stringify(reply)).catch(ignoringSystemErrors);
    await rm(request, { force: true });
  }
}

async function runAlone<Name extends Chore>(
  keeper: Keeper,
  chore: Name,
  signal: AbortSignal,
): Promise<ChoreResults[Name]> {
  try {
    const result = await CHORES[chore](keeper, signal);
    // Spares the node this work when it next starts. It does it again if this fails.
    await completeIndex(keeper, signal).catch(() => {});
    return result;
  } finally {
    await keeper.close().catch(ignoringSystemErrors);
  }
}

async function readReply(request: string): Promise<unknown> {
  const reply = v.safeParse(Reply, await readTextIfPresent(request + REPLY_ENDING));
  if (!reply.success) {
    throw new StrewError('invalid', 'The node could not write its reply. The disk may be full.');
  }
  if ('error' in reply.output) throw new StrewError('invalid', reply.output.error);
  return reply.output.result;
}
