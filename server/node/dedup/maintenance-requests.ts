import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { sleep } from '../../../web/engine/util/index.ts';
import type { ClaimHolder } from '../util/claim.ts';
import { exists, ignoringSystemErrors, readTextIfPresent, sortedEntries } from '../util/files.ts';
import { ContainerStore } from './container-store.ts';
import {
  completeIndex,
  MAINTENANCE_TASKS,
  type MaintenanceResults,
  type MaintenanceTask,
} from './maintenance.ts';
import { SharedFolder } from './shared-folder.ts';

// An operator's command asks a running node for maintenance by writing a request file.

const POLL_MS = 100;
const REPLY_ENDING = '.reply';
const REQUEST = new RegExp(`^[0-9a-f-]{36}\\.(${Object.keys(MAINTENANCE_TASKS).join('|')})$`);

const Reply = v.pipe(
  v.string(),
  v.parseJson(),
  v.union([v.object({ result: v.looseObject({}) }), v.object({ error: v.string() })]),
);

const NOTHING_SHARED = { tenants: [], unreferencedBytes: 0 };

export interface MaintenanceRequestOptions {
  signal?: AbortSignal;
  /** Called once, if a running node is asked to do it. */
  onAsking?(node: ClaimHolder): void;
}

/** Runs the task, or asks the node that is running on the folder to run it. */
export async function runMaintenance<Name extends MaintenanceTask>(
  data: string,
  task: Name,
  { signal = new AbortController().signal, onAsking }: MaintenanceRequestOptions = {},
): Promise<MaintenanceResults[Name]> {
  const shared = new SharedFolder(data);
  if (task === 'reindex') await shared.create();
  else if (!(await shared.exists())) {
    return (task === 'reclaim' ? { freedBytes: 0 } : NOTHING_SHARED) as MaintenanceResults[Name];
  }
  const request = join(shared.requestsPath, `${randomUUID()}.${task}`);
  try {
    for (let hasAsked = false; ; hasAsked = true) {
      const containers = await ContainerStore.claim(shared, () => {});
      if (containers instanceof ContainerStore) return await runHere(containers, task, signal);
      if (!hasAsked) {
        await writeFile(request, '');
        onAsking?.(containers);
      }
      await sleep(POLL_MS, signal);
      if (!(await exists(request))) return (await readReply(request)) as MaintenanceResults[Name];
    }
  } finally {
    for (const path of [request, request + REPLY_ENDING]) {
      await rm(path, { force: true }).catch(ignoringSystemErrors);
    }
  }
}

/** The node's side. A request is deleted once its reply is there. */
export async function answerRequests(
  containers: ContainerStore,
  signal: AbortSignal,
): Promise<void> {
  for (const name of await sortedEntries(containers.shared.requestsPath)) {
    const task = REQUEST.exec(name)?.[1] as MaintenanceTask | undefined;
    if (!task) continue;
    await containers.checkClaim();
    const request = join(containers.shared.requestsPath, name);
    const reply = await MAINTENANCE_TASKS[task](containers, signal).then(
      (result) => ({ result }),
      (error) => ({ error: messageOf(error) }),
    );
    // A node that is stopping leaves the task to whoever asked.
    signal.throwIfAborted();
    if (!(await exists(request))) continue;
    await writeFile(request + REPLY_ENDING, JSON.stringify(reply)).catch(ignoringSystemErrors);
    await rm(request, { force: true });
  }
}

async function runHere<Name extends MaintenanceTask>(
  containers: ContainerStore,
  task: Name,
  signal: AbortSignal,
): Promise<MaintenanceResults[Name]> {
  try {
    const result = await MAINTENANCE_TASKS[task](containers, signal);
    // Spares the node this work when it next starts. It does it again if this fails.
    await completeIndex(containers, signal).catch(() => {});
    return result;
  } finally {
    await containers.close().catch(ignoringSystemErrors);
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
