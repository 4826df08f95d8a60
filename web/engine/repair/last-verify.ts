import type { Catalog } from '../catalog/index.ts';
import type { Session } from '../membership/index.ts';
import { StripeShape } from '../schemes/index.ts';
import { PackCopies, type TransferContext } from '../transfer/index.ts';
import { count, MIB } from '../util/index.ts';
import { type CheckMemory, type Findings, readOrNone } from './findings.ts';
import type { Inventory } from './inventory.ts';
import { isStripe, type VerifyRecord } from './shared-findings.ts';

/** What `recheckRepaired` may download. The next verify reads the rest. */
const MOST_RECHECKED_BYTES = 32 * MIB;

/** The last verify by any device. Its times are by that device's clock. */
export interface LastVerify {
  time: number;
  depth: VerifyRecord['depth'];
  verdict: VerifyRecord['verdict'];
  /** What was wrong or unknown, in sentences. */
  found: string[];
  /** Of the last full verify, which may be this one. */
  fullTime: number | undefined;
  /** When a repair put right the damage that it found. */
  repairedTime: number | undefined;
}

interface LastVerifyParts {
  catalog: Catalog;
  findings: Findings;
}

/** Undefined if none is known. */
export async function lastVerifyOf({
  catalog,
  findings,
}: LastVerifyParts): Promise<LastVerify | undefined> {
  const [shared, { last: own, fullTime }] = [await readOrNone(catalog), await findings.memory()];
  const last = own && isLater(own, shared.last) ? own.verify : shared.last;
  if (!last) return undefined;
  const { id, time, depth, verdict } = last;
  const repairedHere = own?.verify.id === id ? own.repaired : undefined;
  const fullTimes = [shared.full?.time, fullTime].filter((it) => it !== undefined);
  const lastFull = fullTimes.length > 0 ? Math.max(...fullTimes) : undefined;
  return {
    time,
    depth,
    verdict,
    found: describeFound(last, catalog),
    fullTime: depth === 'full' ? time : lastFull,
    repairedTime: shared.repair?.after === id ? shared.repair.time : repairedHere,
  };
}

/** Clocks decide only between two verifies of which neither knew of the other. */
function isLater(own: NonNullable<CheckMemory['last']>, shared: VerifyRecord | undefined): boolean {
  if (!shared || own.over === shared.id) return true;
  return !own.isShared && own.verify.time > shared.time;
}

function describeFound({ providers, faults }: VerifyRecord, { providerSet }: Catalog): string[] {
  const atProviders = providers.map((found) => {
    const label = providerSet.get(found.id)?.label ?? `Provider ${found.id}`;
    return `${label}: ${phrasesFor(found).join(', ') || 'could not be checked'}.`;
  });
  const others = `${count(faults, 'fault')} of the whole vault, which a verify names.`;
  return faults > 0 ? [...atProviders, others] : atProviders;
}

/** Such as "root missing" and "2 packs damaged". */
export function phrasesFor({
  root,
  records,
  packs,
}: Omit<VerifyRecord['providers'][number], 'id'>): string[] {
  const phrase = (amount: number, noun: string, state: string): string[] =>
    amount > 0 ? [`${count(amount, noun)} ${state}`] : [];
  return [
    ...(root === 'missing' || root === 'damaged' ? [`root ${root}`] : []),
    ...phrase(records.missing, 'record', 'missing'),
    ...phrase(records.damaged, 'record', 'damaged'),
    ...phrase(packs.missing, 'pack', 'missing'),
    ...phrase(packs.damaged, 'pack', 'damaged'),
    ...phrase(packs.unknown, 'pack', 'not checked'),
  ];
}

const OUTCOMES: Record<LastVerify['verdict'], string> = {
  sound: 'no damage was found',
  damaged: 'damage was found',
  unknown: 'not everything could be checked',
};

/** A sentence on the verify, and others on a repair since and on the last full verify. */
export function describeLastVerify(
  last: LastVerify | undefined,
  formatTime: (time: number) => string,
): string {
  if (!last) return 'No verify is on record.';
  const { time, depth, verdict, fullTime, repairedTime } = last;
  const how = depth === 'full' ? 'in full' : 'by sample';
  const sentences = [`Last verified ${formatTime(time)}, ${how}: ${OUTCOMES[verdict]}.`];
  if (repairedTime !== undefined) sentences.push(`Repaired ${formatTime(repairedTime)}.`);
  if (fullTime === undefined) sentences.push('No full verify is on record.');
  else if (depth !== 'full') sentences.push(`Last verified in full ${formatTime(fullTime)}.`);
  return sentences.join(' ');
}

interface RecheckParts extends LastVerifyParts {
  session: Session;
  context: TransferContext;
  inventory: Inventory;
}

/**
 * Another device's word that it has repaired the vault clears nothing that this one found. So once
 * for each such repair, this reads the packs that it knows as damaged.
 */
export async function recheckRepaired(parts: RecheckParts): Promise<void> {
  const { session, catalog, context, findings, inventory } = parts;
  const { repair } = await findings.hints();
  if (!repair || (await findings.memory()).recheckedAfter === repair.after) return;
  const options = { signal: session.signal, onReceived: () => {} };
  let bytesLeft = MOST_RECHECKED_BYTES;
  for (const subject of (await findings.subjects()).filter(isStripe)) {
    if (bytesLeft <= 0) break;
    const stripe = await catalog.stripe(subject);
    if (!stripe) continue;
    for (const [id, flaw] of Object.entries(await findings.read(subject))) {
      const index = stripe.packs.findIndex(({ holders }) => holders.includes(id));
      const provider = inventory.present.get(id);
      if (flaw !== 'damaged' || index < 0 || !provider) continue;
      // Small packs count for more, which bounds the requests too.
      bytesLeft -= Math.max(MIB / 4, new StripeShape(stripe, stripe.length).packBytes);
      const copies = new PackCopies(context, stripe, options);
      const state = await copies.inspect({ index, id, provider }, 'whole');
      if (state === 'sound') await findings.update(subject, (flaws) => delete flaws[id]);
    }
  }
  await findings.remember({ recheckedAfter: repair.after });
}
