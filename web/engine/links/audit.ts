import { ProviderError, StrewError } from '../errors.ts';
import type { VaultParts } from '../parts.ts';
import { linkSubject } from '../repair/findings.ts';
import type { Run } from '../repair/run.ts';
import { StripeShape } from '../schemes/stripe-shape.ts';
import type { TransferContext } from '../transfer/context.ts';
import {
  type CheckDepth,
  type CopyState,
  PackCopies,
  type PackCopy,
  stateAfter,
} from '../transfer/pack-copies.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { StripeRebuilder } from '../transfer/stripe-rebuilder.ts';
import { type Bytes, equalBytes, fromHex } from '../util/bytes.ts';
import { at, getOrAdd } from '../util/lists.ts';
import { count, quote } from '../util/text.ts';
import { linkCoding } from './link-coding.ts';
import { openManifest, stripeOf } from './manifest.ts';
import { ownersContext } from './owners-context.ts';
import { plainPack } from './plain-pack.ts';
import { fetchManifest, lookFor } from './presence.ts';
import { type LinkRecord, readLinks } from './records.ts';

export interface AuditTerms {
  checkDepth: CheckDepth;
  repair: boolean;
}

/** Looks at the copy of every live link. Gives the objects that it repaired, and what is still wrong. */
export async function auditEach(
  parts: VaultParts,
  run: Run,
  terms: AuditTerms,
): Promise<{ repaired: number; flaws: string[] }> {
  const { records, revoked } = await readLinks(parts.catalog);
  const report = { repaired: 0, flaws: [] as string[] };
  for (const [id, record] of records) {
    if (!record.ready || revoked.has(id)) continue;
    const isDamaged = Object.keys(await parts.findings.read(linkSubject(id))).length > 0;
    // A glance could miss damage that is already known, and so clear it.
    const checkDepth = isDamaged ? 'whole' : terms.checkDepth;
    const context = ownersContext(parts, id, record, run.signal);
    const audit = new Audit(context, run, { ...terms, checkDepth });
    let isComplete = false;
    const link = `The link to ${quote(record.path)}`;
    try {
      await audit.check(id, record, record.ready);
      isComplete = true;
      const advice = terms.repair
        ? 'Repair once all providers answer, or revoke it and share again.'
        : 'A repair repairs that.';
      if (audit.flawed > 0) {
        report.flaws.push(`${link} has ${count(audit.flawed, 'lost or damaged pack')}. ${advice}`);
      }
      const former = record.providers.filter((it) => !parts.catalog.providerSet.ids.includes(it));
      if (former.length > 0 && !terms.repair) {
        report.flaws.push(
          `${link} has lost ${count(former.length, 'provider')} that left the vault. ` +
            'Revoke it and share again.',
        );
      }
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      report.flaws.push(`${link} could not be checked. ${error.message}`);
    }
    await parts.findings.update(linkSubject(id), (flaws) => {
      for (const [index, provider] of record.providers.entries()) {
        const state = audit.stateAt(index);
        if (state === 'damaged') flaws[provider] = state;
        else if (state === 'sound' && isComplete) delete flaws[provider];
      }
    });
    report.repaired += audit.repaired;
  }
  return report;
}

/** One link's copy. A pack is only ever put back where the URL expects it. */
class Audit {
  repaired = 0;
  /** Objects that a provider is known to lack. One that does not answer lacks none. */
  flawed = 0;
  readonly #context: TransferContext;
  readonly #terms: AuditTerms;
  readonly #options: Pick<Run, 'signal' | 'onReceived'>;
  readonly #copies: PackCopy[];
  /** What is not sound, by the provider's position and then by the object's hash. */
  readonly #flaws = new Map<number, Map<string, CopyState>>();

  constructor(context: TransferContext, { signal, onReceived }: Run, terms: AuditTerms) {
    this.#context = context;
    this.#terms = terms;
    this.#options = { signal, onReceived };
    this.#copies = context.providerSet.providers.map((provider) => {
      const id = provider.id as string;
      return { index: Number(id), id, provider };
    });
  }

  async check(
    id: string,
    { k, providers }: LinkRecord,
    { manifest: hash, key }: NonNullable<LinkRecord['ready']>,
  ): Promise<void> {
    const { signal } = this.#options;
    const { providers: members } = this.#context.providerSet;
    const seen = await lookFor(members, { manifest: hash, k: Math.min(k, members.length) }, signal);
    const fetched = await fetchManifest(seen, signal);
    const coding = linkCoding(k, providers.length);
    const manifest = await openManifest(id, fromHex(key), fetched, coding);
    if (!manifest) throw new StrewError('damaged', 'Its key does not open it.');
    for (const stripe of manifest.stripes) await this.#checkStripe(stripeOf(coding, stripe));
    const { bytes } = await plainPack(id, fetched.terms, fetched.sealed);
    await Promise.all(this.#answering.map((copy) => this.#checkManifest(copy, hash, bytes)));
  }

  /** Of what the provider at this position lists. What it lacks shows in its listing. */
  stateAt(index: number): CopyState {
    const states = [...(this.#flaws.get(index)?.values() ?? [])];
    if (states.includes('damaged')) return 'damaged';
    const answers = this.#answering.some((copy) => copy.index === index);
    return answers && !states.includes('unknown') ? 'sound' : 'unknown';
  }

  #note({ index }: PackCopy, hash: string, state: CopyState): void {
    const flaws = getOrAdd(this.#flaws, index, () => new Map());
    if (state === 'sound') flaws.delete(hash);
    else flaws.set(hash, state);
  }

  get #answering(): PackCopy[] {
    return this.#copies.filter(({ provider }) => !provider.isDown);
  }

  async #checkManifest(copy: PackCopy, hash: string, bytes: Bytes): Promise<void> {
    const range = { offset: 0, length: bytes.length };
    const state = await copy.provider
      .getWithRetries(`packs/${hash}`, range, this.#options)
      .then((held) => (equalBytes(held, bytes) ? 'sound' : 'damaged'), stateAfter);
    this.#note(copy, hash, state);
    if (state === 'sound' || state === 'unknown') return;
    this.flawed += 1;
    if (this.#terms.repair) await this.#put(copy, hash, bytes);
  }

  async #checkStripe(stripe: Stripe): Promise<void> {
    const packs = new PackCopies(this.#context, stripe, this.#options);
    const copies = this.#answering;
    const states = await Promise.all(copies.map((it) => packs.inspect(it, this.#terms.checkDepth)));
    for (const [i, copy] of copies.entries()) {
      this.#note(copy, at(stripe.packs, copy.index).hash, at(states, i));
    }
    const lost = copies.filter((_, i) => states[i] === 'missing' || states[i] === 'damaged');
    this.flawed += lost.length;
    if (lost.length === 0 || !this.#terms.repair) return;
    const sources = copies.filter((_, i) => states[i] === 'sound');
    const { storedBytes } = new StripeShape(stripe, stripe.length);
    await this.#context.memory.run(storedBytes, this.#options.signal, async () => {
      const rebuilder = new StripeRebuilder(this.#context, stripe, sources, this.#options);
      try {
        if (!(await rebuilder.gather())) return;
        const rebuilt = await rebuilder.rebuild(lost.map(({ index }) => index));
        await Promise.all(
          lost.map((copy, i) => this.#put(copy, at(stripe.packs, copy.index).hash, at(rebuilt, i))),
        );
      } finally {
        rebuilder.release();
      }
    });
  }

  async #put(copy: PackCopy, hash: string, bytes: Bytes): Promise<void> {
    try {
      await copy.provider.put(`packs/${hash}`, bytes, this.#options);
      this.#note(copy, hash, 'sound');
      this.flawed -= 1;
      this.repaired += 1;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
    }
  }
}
