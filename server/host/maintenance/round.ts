import {
  count,
  openVault,
  type Platform,
  type RepairReport,
  StrewError,
  TooFewProvidersError,
  type Vault,
} from '../../../web/engine/index.ts';
import type { HostStatus } from '../../../web/host-protocol.ts';
import type { HostKit } from '../host-kit.ts';
import { allAnswer, type Condition, conditionOf, flawsOf, isWhole } from './condition.ts';
import { afterCheck, msUntilCheck, partOf, planCheck, type Schedule } from './schedule.ts';

/** Gives undefined while there is no vault. */
export type OpenVault = (
  passphrase: string | undefined,
  signal: AbortSignal,
) => Promise<Vault | undefined>;

export function openVaultFor(platform: Platform, kit: HostKit): OpenVault {
  return async (passphrase, signal) => {
    const file = await kit.read();
    return file && openVault(platform, file, { passphrase, signal });
  };
}

export interface RoundOptions {
  schedule: Schedule;
  /** The flaws that the last repair left as they were. They are tried again only after the daily check. */
  leftFlaws: string[];
  signal: AbortSignal;
  onActivity(activity: HostStatus['activity']): void;
  onCondition(condition: Condition): void;
  onSchedule(schedule: Schedule): Promise<void>;
  onRepair(report: RepairReport, left: string[]): void;
  log(line: string): void;
}

/**
 * Looks at the vault, repairs it, and once a day checks it and collects its garbage. It passes no
 * option that destroys or decides anything: no `refill`, `now` or `acceptLoss`.
 */
export async function runRound(vault: Vault, options: RoundOptions): Promise<void> {
  const { schedule, signal, onActivity } = options;
  const look = async (): Promise<Condition> => {
    const found = await conditionOf(vault, signal);
    options.onCondition(found);
    return found;
  };
  // A change would upgrade a vault of format 1, which is for its owner to do.
  const mayChange = vault.format >= 2;
  let tried = options.leftFlaws;
  const repair = async (found: Condition): Promise<Condition> => {
    const isTried = String(flawsOf(found)) === String(tried);
    if (found.report.verdict !== 'damaged' || isTried || !mayChange) return found;
    onActivity('repairing');
    // Quick, since the check has read the packs, and has noted the damaged ones.
    const report = await vault.repair({ quick: true, signal }).catch((error) => {
      // The alert names the providers that are away, and their return changes the flaws.
      if (!(error instanceof TooFewProvidersError)) throw error;
    });
    const after = await look();
    // Other flaws than before may be new ones, which no repair has tried yet.
    tried = String(flawsOf(after)) === String(flawsOf(found)) ? flawsOf(after) : [];
    if (report) options.onRepair(report, tried);
    return after;
  };

  // Buckets serve an expired link until it is deleted, so this waits for no check or repair.
  if (mayChange && !vault.readOnly) await revokeExpiredLinks(vault, options);

  const beganAt = Date.now();
  const isDue = msUntilCheck(schedule, beganAt) === 0;
  if (isDue) tried = [];
  // What is known to be lost does not wait for a check that may take hours.
  let condition = await repair(await look());
  if (!isDue || condition.beganAt === undefined) return;

  onActivity('checking');
  const plan = planCheck(schedule, {
    now: beganAt,
    fullTime: condition.last?.fullTime ?? condition.beganAt,
    heldBytes: (await vault.usage({ signal })).heldBytes,
    allAnswer: allAnswer(condition.report),
  });
  await options.onSchedule({ ...schedule, isUnderWay: true });
  const report = await vault.verify({
    depth: plan.completesFull ? 'full' : 'quick',
    readsWhole: (id) => plan.parts.includes(partOf(id)),
    signal,
  });
  await options.onSchedule(afterCheck(schedule, plan, { beganAt, allAnswered: allAnswer(report) }));
  condition = await repair(await look());

  if (!isWhole(condition) || !mayChange) return;
  onActivity('collecting');
  for (const sentence of (await vault.gc({ signal })).left) options.log(sentence);
}

/** A failure must not keep the rest of the round from running. */
async function revokeExpiredLinks(vault: Vault, { signal, log }: RoundOptions): Promise<void> {
  try {
    const { expiredLinks, left = [] } = (await vault.links.revokeExpired({ signal })) ?? {};
    if (expiredLinks) log(`Revoked ${count(expiredLinks, 'expired link')}.`);
    for (const sentence of left) log(sentence);
  } catch (error) {
    if (!(error instanceof StrewError)) throw error;
    log(`Expired links could not be revoked. ${error.message}`);
  }
}
