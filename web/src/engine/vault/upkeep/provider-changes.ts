import { StrewError } from '../../errors.ts';
import type { ProviderConfig } from '../../providers/config.ts';
import type { TrackedProvider } from '../../providers/tracked.ts';
import type { Coding } from '../../schemes/registry.ts';
import { secretOf } from '../generation.ts';
import { withdrawLinks } from '../links/revocation.ts';
import type { VaultParts } from '../parts.ts';
import { type Charter, MAX_RETIRED, type Member, membersOf } from '../root.ts';
import { Muster, type Seat, UNLISTED } from './muster.ts';
import { type Newcomer, vetNewcomer } from './newcomer.ts';
import { PackMender } from './pack-mender.ts';
import { mendCatalog, repair, shortfallOf } from './repair.ts';
import { checkRetirement, findLeaver } from './retirement.ts';
import { publish } from './root-upkeep.ts';
import type { Run, UpkeepOptions } from './run.ts';

export interface ProviderWish {
  add?: ProviderConfig | undefined;
  /** A provider's id, name, address or label. */
  retire?: string | undefined;
}

export interface ChangeOptions extends UpkeepOptions {
  /**
   * Given the recovery kit whenever it changes. It is awaited before a new provider is used, so
   * that no crash can leave the vault depending on credentials that nobody has kept.
   */
  keepKit?: ((kit: string) => void | Promise<void>) | undefined;
}

export interface ChangeReport {
  /** Packs that were copied or rebuilt. */
  packs: number;
  /** What a later repair has still to do, in sentences. */
  remaining: string[];
}

/**
 * Adds a provider, retires one, or both. Each generation differs from the last by one provider, so
 * that any majority of the old and any of the new have one in common, and no record is overlooked.
 */
export class ProviderChange {
  readonly #parts: VaultParts;
  readonly #run: Run;
  readonly #keepKit: ChangeOptions['keepKit'];

  constructor(parts: VaultParts, run: Run, keepKit: ChangeOptions['keepKit']) {
    this.#parts = parts;
    this.#run = run;
    this.#keepKit = keepKit;
  }

  /** `coding` gives the vault's default. Whatever can be refused is refused before any change. */
  async make({ add, retire }: ProviderWish, coding: () => Coding): Promise<ChangeReport> {
    const parts = this.#parts;
    const { signal } = this.#run;
    this.#run.begin('roots');
    let muster = await Muster.forWriting(parts, signal);
    await parts.catalog.sync(signal);
    const shortfall = shortfallOf(parts, muster);
    if (shortfall) throw shortfall;
    const leaver = retire === undefined ? undefined : findLeaver(parts, muster, retire);
    const newcomer = add && (await vetNewcomer(parts, muster, add, signal));
    const seat = leaver && 'seat' in leaver ? leaver.seat : undefined;
    if (seat) {
      const ids = new Set([...muster.charter.providers, ...(newcomer ? [newcomer.id] : [])]);
      const staying = [...ids].filter((id) => id !== seat.id);
      await checkRetirement(parts, this.#run, muster, seat, staying, coding());
    } else if (leaver && 'outsider' in leaver) {
      this.#checkOutsider(muster, leaver.outsider, newcomer);
    }

    let obstacles: string[];
    ({ muster, obstacles } = await mendCatalog(parts, this.#run));
    if (newcomer) ({ muster, obstacles } = await this.#admit(muster, newcomer));
    const report = seat
      ? await this.#retire(muster, seat, newcomer?.id)
      : { packs: 0, remaining: obstacles };
    if (leaver) await this.#unlist('seat' in leaver ? leaver.seat.provider : leaver.outsider);
    parts.session.forgetProblems();
    return report;
  }

  /** An entry that is none of the vault's providers can leave the kit, but it has no packs to give. */
  #checkOutsider(muster: Muster, outsider: TrackedProvider, newcomer: Newcomer | undefined): void {
    const vacant = muster.seats.filter(({ provider, id }) => !provider && id !== newcomer?.id);
    if (vacant.length === 0 || this.#parts.roots.isRetired(outsider)) return;
    throw new StrewError(
      'invalid',
      `It is not known which of the vault’s providers ${outsider.label} is. Give the id instead. ` +
        `These are ${UNLISTED}, or not recognised: ${vacant.map(({ id }) => id).join(', ')}.`,
    );
  }

  async #admit(muster: Muster, newcomer: Newcomer): ReturnType<typeof mendCatalog> {
    const { id, address, provider, listed } = newcomer;
    const { providers } = this.#parts.session;
    const after = listed
      ? providers.with(providers.indexOf(listed), provider)
      : [...providers, provider];
    await this.#list(after);
    if (!muster.seat(id)) {
      const retired = muster.charter.retired.filter((it) => it.id !== id);
      await this.#publish(
        muster,
        [...membersOf(muster.charter), { id, address }],
        retired,
        newcomer,
      );
    }
    return mendCatalog(this.#parts, this.#run, { mayFill: (it) => it === id });
  }

  async #retire(
    before: Muster,
    { id, label }: Seat,
    favourite: string | undefined,
  ): Promise<ChangeReport> {
    const parts = this.#parts;
    const leaver = { id, provider: await before.reach(id) };
    const terms = { leaver, favourite };
    const mover = new PackMender(parts, this.#run, {
      ...terms,
      muster: before,
      scrutiny: 'provider',
      onlyLeaver: true,
    });
    await mover.mendAll();
    if (mover.obstacles.length > 0) {
      throw new StrewError(
        'too-few-providers',
        `${label} is still one of the vault’s providers, because not all of its packs could be ` +
          `moved. ${mover.obstacles.join(' ')}`,
      );
    }
    // Moving may have taken hours, in which other devices went on writing and changing.
    const { muster } = await mendCatalog(parts, this.#run);
    if (muster.charter.providers.join() !== before.charter.providers.join()) {
      throw new StrewError(
        'exists',
        `Another device changed the providers meanwhile. Retire ${label} again.`,
      );
    }
    const members = membersOf(muster.charter);
    const retired = [...muster.charter.retired, ...members.filter((it) => it.id === id)];
    await this.#publish(
      muster,
      members.filter((it) => it.id !== id),
      retired.slice(-MAX_RETIRED),
    );
    if (leaver.provider) await withdrawLinks(parts, leaver.provider, this.#run.signal);
    // This also moves what was stored on it after the first pass.
    const { mended, remaining } = await repair(parts, this.#run, { quick: true }, terms);
    return { packs: mover.mended + mended.packs, remaining };
  }

  #publish(
    muster: Muster,
    members: readonly Member[],
    retired: Charter['retired'],
    newcomer?: Newcomer,
  ): Promise<void> {
    const { session } = this.#parts;
    const providers = members.map(({ id }) => id);
    const terms = { providers, addresses: members.map(({ address }) => address), retired };
    const secret = secretOf(session.platform.core, muster.generation);
    this.#run.begin('roots');
    return publish(this.#parts, muster, { terms, secret, newcomer }, session.signal);
  }

  #unlist(provider: TrackedProvider | undefined): Promise<void> {
    return this.#list(this.#parts.session.providers.filter((it) => it !== provider));
  }

  async #list(providers: readonly TrackedProvider[]): Promise<void> {
    const { session, roots } = this.#parts;
    const before = session.providers.splice(0, Infinity, ...providers);
    try {
      await this.#keepKit?.(session.kitOf(roots.keys.id));
    } catch (error) {
      session.providers.splice(0, Infinity, ...before);
      throw error;
    }
  }
}
