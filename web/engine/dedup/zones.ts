import * as v from 'valibot';
import type { Catalog, WriteOptions } from '../catalog/index.ts';
import {
  afterSuccession,
  commitChange,
  confirmClaims,
  mayHoldSlot,
  membersOf,
  NO_HOLDER,
  type SnapshotMaker,
  storedZones,
  successionIn,
  ValueTable,
  withSlotHolder,
  ZONE_SECRET_BYTES,
  ZONE_VERSION,
  type Zone,
  zoneIdOf,
  zoneKeyOf,
  zoneValues,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { Membership, Session, VaultKeys } from '../membership/index.ts';
import type { Layout } from '../schemes/index.ts';
import {
  type Chunking,
  type Coding,
  checkChunking,
  chooseCoding,
  DEFAULT_CHUNKING,
  DEFAULT_SCHEME,
  formatLayout,
  LayoutError,
  schemeById,
} from '../schemes/index.ts';
import type { Zoning } from '../transfer/index.ts';
import { at, type Bytes, randomBytes, toHex } from '../util/index.ts';
import { limitsOf } from './coding-choice.ts';
import { type Addressed, addressedProviders, matchProviders } from './matching.ts';
import { formatZoneFile, parseZoneFile } from './zone-file.ts';

/** The id of the zone that was chosen last. */
const CHOSEN = new ValueTable('zone', v.string());

export interface ZoneInfo {
  /** The same in every vault of the zone, and no secret. */
  id: string;
  k: number;
  r: number;
  /** What uploads use unless they say otherwise. */
  chunking: Chunking;
  origin: 'default' | 'created' | 'imported';
  /** Piece i goes to provider i. One that the providers file lacks has no label, and its id as address. */
  providers: { address: string; label: string | undefined }[];
}

export interface ZoneRequest extends Partial<Pick<Layout, 'k' | 'r'>> {
  chunking?: Chunking | undefined;
}

export interface ZoneImportOptions {
  /** For a provider's address in the file, the address or name that this vault has for it. */
  map?: Readonly<Record<string, string>> | undefined;
}

/** What an upload needs of the zone. */
export interface ZoneInUse extends Zoning {
  id: string;
  chunking: Chunking;
}

interface ZoneParts {
  session: Session;
  membership: Membership;
  keys: VaultKeys;
  catalog: Catalog;
  snapshots: SnapshotMaker;
}

/** The zone that new files of the deduplicating schemes go to. Stored files keep their own. */
export class Zones {
  readonly #vault: ZoneParts;
  #lastRead: Zone | undefined;

  /** @internal */
  constructor(vault: ZoneParts) {
    this.#vault = vault;
  }

  /** As of the last time that the vault was opened or refreshed, or its zone used. */
  get layout(): Layout {
    const { k, r } = this.#lastRead ?? this.#vault.membership.config;
    return { k, r, z: 0 };
  }

  async current(): Promise<ZoneInfo> {
    return this.#describe((await this.#read()).zone);
  }

  /** The text of a zone file. Whoever has it, and one provider's data, can test guesses at a chunk. */
  async export(): Promise<string> {
    const zone = await this.#syncAndStore();
    const { providers } = await this.#describe(zone);
    if (providers.some(({ label }) => label === undefined)) {
      throw new StrewError(
        'invalid',
        'The zone cannot be exported: one of its providers is retired, or not in the providers file.',
      );
    }
    const { version, secret, k, r, chunking, slots } = zone;
    const listed = slots.map(({ id }, i) => ({ id, address: at(providers, i).address }));
    return formatZoneFile({ version, secret, k, r, chunking, providers: listed });
  }

  /** Joins the zone of a file. This vault must have all of its providers. */
  async import(text: string, { map = {} }: ZoneImportOptions = {}): Promise<ZoneInfo> {
    const file = parseZoneFile(text);
    const { catalog, session, membership } = this.#vault;
    await catalog.sync(session.signal);
    if (file.r > membership.config.r) {
      throw new StrewError(
        'invalid',
        `The zone has r = ${file.r}, more than this vault’s r = ${membership.config.r}, which no file can outlast.`,
      );
    }
    const own = await this.#providers();
    const members = matchProviders(file, own, map);
    const { providers, ...fields } = file;
    const slots = providers.map(({ id }, i) => ({ id, holders: [at(members, i)] }));
    const offered: Zone = { ...fields, origin: 'imported', slots };
    const known = (await storedZones(catalog)).get(await zoneIdOf(offered));
    let zone = known ? { ...known, chunking: file.chunking } : offered;
    for (const [index, member] of members.entries()) {
      if (!mayHoldSlot(zone, index, member)) {
        throw new StrewError(
          'invalid',
          `${own.get(member)?.label} has had another place in this zone, and none may get two pieces of a chunk.`,
        );
      }
      zone = withSlotHolder(zone, index, member);
    }
    return this.#choose(zone);
  }

  /** Starts a zone with a new secret, on the vault's first k + r providers. Nothing deduplicates against the old one. */
  async create({ k, r, chunking }: ZoneRequest = {}): Promise<ZoneInfo> {
    const { catalog, session, membership } = this.#vault;
    await catalog.sync(session.signal);
    const layout = chooseCoding(DEFAULT_SCHEME, { k, r }, limitsOf(membership), membership.config);
    const zone = this.#newZone('created', randomBytes(ZONE_SECRET_BYTES), layout);
    const kept = chunking ?? (await this.#read()).zone.chunking;
    return this.#choose({ ...zone, chunking: checkChunking(kept) });
  }

  /** Files that are cut in different ways share next to nothing. */
  async setChunking(chunking: Chunking): Promise<ZoneInfo> {
    const checked = checkChunking(chunking);
    await this.#vault.catalog.sync(this.#vault.session.signal);
    return this.#choose({ ...(await this.#read()).zone, chunking: checked });
  }

  /** 32 bytes that every vault of the zone derives alike, for a use outside the vault. */
  async key(purpose: string): Promise<Bytes> {
    return zoneKeyOf(await this.#syncAndStore(), purpose);
  }

  /** The vault's own key for Lamassu's metadata. Other vaults of the zone do not have it. */
  get outerKey(): Bytes {
    return this.#vault.keys.outer.slice();
  }

  /** @internal Brings `layout` up to date. It never rejects, since an upload reads the zone again. */
  async remember(): Promise<void> {
    await this.#read().catch(() => {});
  }

  /** @internal */
  codingFor(scheme: Coding['scheme'], request: Partial<Layout>): Coding {
    const coding = { scheme, ...this.layout };
    const advice = 'For another layout, start a new zone.';
    if (coding.k < schemeById(scheme).leastK) {
      const reason = `With the zone’s k = ${coding.k}, one provider alone could read ${scheme} data.`;
      throw new StrewError('invalid', `${reason} ${advice}`);
    }
    const fields = ['k', 'r', 'z'] as const;
    if (fields.every((it) => (request[it] ?? coding[it]) === coding[it])) return coding;
    throw new LayoutError(
      `${scheme} always uses the layout of the vault’s zone. ${advice}`,
      coding,
    );
  }

  /** @internal Call it after a sync. Stores the default zone, if that is used for the first time. */
  async use(coding: Coding, options: WriteOptions): Promise<ZoneInUse> {
    const zone = await this.#readAndStore(options);
    if (zone.k !== coding.k || zone.r !== coding.r) {
      const change = `Another device has changed the vault’s zone to ${formatLayout(this.layout)}.`;
      throw new StrewError('invalid', `${change} Try again.`);
    }
    const confirmed = await confirmClaims(this.#vault.catalog, options);
    const members = await confirmed(zone);
    if (members.includes(NO_HOLDER)) {
      throw new StrewError(
        'invalid',
        'Two devices gave one provider different places in the zone, so it can have neither. ' +
          'Add a provider, or start a new zone.',
      );
    }
    return {
      id: await zoneIdOf(zone),
      chunking: zone.chunking,
      zoneKey: toHex(await zoneKeyOf(zone, coding.scheme)),
      key: toHex(this.#vault.keys.outer),
      members,
    };
  }

  async #read(): Promise<{ zone: Zone; isStored: boolean }> {
    const { catalog, membership, keys } = this.#vault;
    const chosen = await catalog.read((view) => CHOSEN.get(view));
    const zones = await storedZones(catalog);
    const stored =
      zones.get(chosen ?? '') ?? [...zones.values()].find(({ origin }) => origin === 'default');
    const before = stored ?? this.#newZone('default', keys.zone, membership.config);
    const zone = afterSuccession(before, successionIn(membership.config));
    this.#lastRead = zone;
    return { zone, isStored: zone === stored };
  }

  /** The default zone follows the vault's providers until its first use, and is fixed from then on. */
  async #readAndStore(options: WriteOptions): Promise<Zone> {
    const { zone, isStored } = await this.#read();
    if (isStored) return zone;
    // This record does not choose the zone, so it cannot undo an import that this device has not seen.
    await this.#vault.catalog.commit({ values: zoneValues(await zoneIdOf(zone), zone) }, options);
    return zone;
  }

  async #syncAndStore(): Promise<Zone> {
    const { signal } = this.#vault.session;
    await this.#vault.catalog.sync(signal);
    return this.#readAndStore({ signal });
  }

  async #choose(zone: Zone): Promise<ZoneInfo> {
    const id = await zoneIdOf(zone);
    await commitChange(this.#vault, { values: [...zoneValues(id, zone), CHOSEN.set(id)] });
    return this.current();
  }

  #newZone(origin: Zone['origin'], secret: Bytes, { k, r }: Pick<Layout, 'k' | 'r'>): Zone {
    const slots = this.#vault.membership.config.providers
      .slice(0, k + r)
      .map((id) => ({ id, holders: [id] }));
    const chunking = DEFAULT_CHUNKING;
    return { version: ZONE_VERSION, secret: toHex(secret), k, r, chunking, origin, slots };
  }

  #providers(): Promise<Map<string, Addressed>> {
    return addressedProviders(this.#vault.session, this.#vault.membership);
  }

  async #describe(zone: Zone): Promise<ZoneInfo> {
    const { k, r, chunking, origin } = zone;
    const own = await this.#providers();
    const providers = membersOf(zone).map((id) => ({
      address: own.get(id)?.address ?? id,
      label: own.get(id)?.label,
    }));
    return { id: await zoneIdOf(zone), k, r, chunking, origin, providers };
  }
}
