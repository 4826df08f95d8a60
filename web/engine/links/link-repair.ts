import type { Catalog } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { Session } from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import type { CheckLog, MaintenanceRun } from '../repair/index.ts';
import {
  checkPacks,
  type Findings,
  type Flaws,
  linkSubject,
  type RepairableStore,
  repairPacks,
} from '../repair/index.ts';
import type { Stripe, TransferContext } from '../transfer/index.ts';
import { type CopyState, stateAfter } from '../transfer/index.ts';
import { at, count, equalBytes, fromHex } from '../util/index.ts';
import { ownerContext } from './link-context.ts';
import { openManifest, type PlainPack, plainPack, stripeOf } from './manifest.ts';
import { fetchManifest, findManifest } from './presence.ts';
import { type LinkRecord, linkCoding, liveLinks, readLinks, subjectOf } from './records.ts';
import { causeOfFailure } from './revocation.ts';

export interface LinkRepairParts {
  session: Session;
  catalog: Catalog;
  context: TransferContext;
  findings: Findings;
}

export interface LinkTask {
  /** Whether to put back what is lost, or only to report it. */
  repair: boolean;
  quick: boolean;
  log: CheckLog;
}

/** Checks the copy of every live link. Gives the objects that it repaired, and what is still wrong. */
export async function checkLinks(
  parts: LinkRepairParts,
  run: MaintenanceRun,
  { repair, quick, log }: LinkTask,
): Promise<{ repaired: number; remaining: string[] }> {
  const { catalog, findings } = parts;
  const remaining: string[] = [];
  let repaired = 0;
  for (const [id, record] of liveLinks(await readLinks(catalog))) {
    if (!record.ready) continue;
    const subject = linkSubject(id);
    const isDamaged =
      [...Object.keys(await findings.read(subject)), ...log.suspects(subject)].length > 0;
    const store = new LinkPacks(ownerContext(parts, id, record, run.signal));
    const link = `The link to ${subjectOf(record)}`;
    let isComplete = false;
    try {
      const { stripes, manifest } = await readOwnManifest(
        store.context,
        id,
        record,
        record.ready,
        run.signal,
      );
      // A quick check could miss damage that is already known, and so clear it.
      if (repair) {
        const checkDepth = isDamaged ? 'whole' : quick ? 'length' : 'contents';
        const result = await repairPacks(store, stripes, { checkDepth }, run);
        repaired += result.repaired;
      } else {
        await checkPacks(store, stripes, quick && !isDamaged ? 'quick' : 'full', run, (result) =>
          store.saveFlaws(result.stripe, result.flaws),
        );
      }
      repaired += await store.checkManifest(manifest, repair, run.signal);
      isComplete = true;
      const advice = repair
        ? 'Repair once all providers answer, or revoke it and share again.'
        : 'A repair puts that right.';
      if (store.lost > 0) {
        remaining.push(`${link} has ${count(store.lost, 'lost or damaged pack')}. ${advice}`);
      }
      const former = record.providers.filter((it) => !catalog.providerSet.ids.includes(it));
      if (former.length > 0 && !repair) {
        remaining.push(
          `${link} has lost ${count(former.length, 'provider')} that left the vault. ` +
            'Revoke it and share again.',
        );
      }
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      remaining.push(`${link} could not be checked. ${error.message}`);
    }
    await findings.update(subject, (flaws) => {
      for (const [position, provider] of record.providers.entries()) {
        const state = store.stateAt(String(position));
        if (state === 'damaged') flaws[provider] = state;
        else if (state === 'sound' && isComplete) delete flaws[provider];
      }
    });
    log.note(subject, await findings.read(subject), (provider) => {
      const position = record.providers.indexOf(provider);
      return position >= 0 && (!isComplete || store.stateAt(String(position)) === 'unknown');
    });
  }
  return { repaired, remaining };
}

/** The link's stripes, and the manifest as each provider should hold it. */
async function readOwnManifest(
  { providerSet }: TransferContext,
  id: string,
  { k, providers }: LinkRecord,
  { manifest: hash, key }: NonNullable<LinkRecord['ready']>,
  signal: AbortSignal,
): Promise<{ stripes: Stripe[]; manifest: Pick<PlainPack, 'hash' | 'bytes'> }> {
  const members = providerSet.providers;
  const seen = await findManifest(
    members,
    { manifest: hash, k: Math.min(k, members.length) },
    signal,
  );
  const fetched = await fetchManifest(seen, signal);
  const coding = linkCoding(k, providers.length);
  const manifest = await openManifest(id, fromHex(key), fetched, coding);
  if (!manifest) throw new StrewError('damaged', 'Its key does not open it.');
  const { bytes } = await plainPack(id, fetched.header, fetched.sealed);
  return { stripes: manifest.stripes.map((it) => stripeOf(coding, it)), manifest: { hash, bytes } };
}

/**
 * One link's packs. Each may go only where the URL expects it, so there is no placement to record.
 * A provider's id here is its position in the link.
 */
class LinkPacks implements RepairableStore {
  readonly context: TransferContext;
  /** By the id of a stripe, or the hash of the manifest. */
  readonly #flaws = new Map<string, Flaws>();

  constructor(context: TransferContext) {
    this.context = context;
  }

  has(id: string): boolean {
    return this.context.providerSet.get(id) !== undefined;
  }

  async reach(id: string): Promise<TrackedProvider | undefined> {
    return this.#answering.find((provider) => provider.id === id);
  }

  async knownFlaws({ id }: Stripe): Promise<Flaws> {
    return this.#flaws.get(id) ?? {};
  }

  async saveFlaws({ id }: Stripe, flaws: Flaws): Promise<void> {
    this.#flaws.set(id, flaws);
  }

  candidatesFor(stripe: Stripe, index: number): string[] {
    return at(stripe.packs, index).holders;
  }

  hasSurplus(): boolean {
    return false;
  }

  obstacleAt(id: string): string {
    return `Provider ${id} of the link cannot be used`;
  }

  async recordPlacements(): Promise<void> {}

  async recorded(stripe: Stripe): Promise<Stripe> {
    return stripe;
  }

  /** The objects that a provider is known to lack. One that does not answer lacks none. */
  get lost(): number {
    const states = [...this.#flaws.values()].flatMap(Object.values);
    return states.filter((state) => state !== 'unknown').length;
  }

  /** Of the objects that a provider has. Those that it lacks show in its listing. */
  stateAt(id: string): CopyState {
    const states = [...this.#flaws.values()].map((flaws) => flaws[id]);
    if (states.includes('damaged')) return 'damaged';
    const answers = this.#answering.some((provider) => provider.id === id);
    return answers && !states.includes('unknown') ? 'sound' : 'unknown';
  }

  /** The manifest is no stripe: every provider holds all of it. Gives the copies put back. */
  async checkManifest(
    { hash, bytes }: Pick<PlainPack, 'hash' | 'bytes'>,
    repair: boolean,
    signal: AbortSignal,
  ): Promise<number> {
    const flaws: Flaws = {};
    this.#flaws.set(hash, flaws);
    const checks = this.#answering.map(async (provider) => {
      const state = await provider
        .getWithRetries(`packs/${hash}`, { offset: 0, length: bytes.length }, { signal })
        .then((held) => (equalBytes(held, bytes) ? 'sound' : 'damaged'), stateAfter);
      if (state === 'sound') return false;
      const isRepaired =
        repair &&
        state !== 'unknown' &&
        (await causeOfFailure(() => provider.put(`packs/${hash}`, bytes, { signal }))) ===
          undefined;
      if (!isRepaired) flaws[provider.id as string] = state;
      return isRepaired;
    });
    return (await Promise.all(checks)).filter(Boolean).length;
  }

  get #answering(): TrackedProvider[] {
    return this.context.providerSet.providers.filter(({ isDown }) => !isDown);
  }
}
