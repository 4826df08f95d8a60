import { isSnapshotName } from '../../engine/catalog/record.ts';
import { quorumOf } from '../../engine/providers/provider-set.ts';
import type { Stage } from './stage.ts';

const DISPUTE = 'Nothing is freed, since the catalog’s snapshot does not agree';

/**
 * Runs a task that frees space, on a device that has made no purge, and gives what that has left.
 * Two honest states look exactly like a forgery, and get what the message advises. A purge that was
 * cut short is finished by its maker. A record that came back after its purge takes `gc --now`.
 */
export async function withoutDispute(
  stage: Stage,
  task: () => Promise<string[]>,
): Promise<string[]> {
  const disputeIn = (left: string[]) => left.find((it) => it.startsWith(DISPUTE));
  let left = await task();
  if (!disputeIn(left)) return left;
  // In new processes, which know of any provider that has been added.
  for (const device of stage.collectors)
    await stage.attempt({ ...device, running: undefined }, (vault) => vault.gc());
  await stage.settle();
  left = await task();
  if (!disputeIn(left)) stage.count('disputes that the collector ended');
  else if (stage.mayErase && hasReturnedRecord(stage)) {
    await stage.attempt(stage.device('owner'), (vault) => vault.gc({ now: true }));
    await stage.settle();
    left = await task();
    stage.count('disputes over a record that came back');
  }
  if (disputeIn(left))
    throw new Error(`Honest devices have ended in a dispute. ${disputeIn(left)}`);
  return left;
}

/** Snapshots that honest devices have made at the same time must merge. */
export async function checkSnapshotsMerge(stage: Stage): Promise<void> {
  const hashes = stage.stores
    .filter(({ isDown }) => !isDown)
    .flatMap(({ objects }) => [...objects.keys()].filter((name) => name.startsWith('records/')))
    .map((name) => name.slice('records/'.length));
  if (new Set(hashes.filter(isSnapshotName)).size < 2) return;
  const vault = await stage.open(stage.device('merger'));
  if (vault.providers.some(({ fault }) => fault)) return;
  await withoutDispute(stage, async () => (await vault.gc()).left);
  stage.count('snapshots merged');
}

/** One that a quorum lacks is no cause for a dispute. A recode may have changed r. */
function hasReturnedRecord({ returns, stores, access: { kit } }: Stage): boolean {
  const roots = kit
    .flatMap((i) => [...stores[i].objects].filter(([name]) => name.startsWith('roots/')))
    .map(([, bytes]) => JSON.parse(Buffer.from(bytes).toString()));
  const { r } = roots.reduce((a, b) => (b.generation > a.generation ? b : a));
  const isHeld = (name): boolean =>
    kit.filter((i) => !stores[i].objects.has(name)).length < quorumOf(kit.length, r);
  return [...returns].some(([name, hasReturned]) => hasReturned && isHeld(name));
}
