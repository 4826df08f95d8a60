import * as v from 'valibot';
import {
  type Catalog,
  ChangeLog,
  DAY_MS,
  earliestNow,
  forgetSightingsBefore,
  groupsOf,
  KEYS,
  latestNow,
  saveSighting,
  sightingsOf,
  type View,
} from '../catalog/index.ts';
import { DEFAULT_RETENTION, RETENTION_KEY, retentionSchema } from '../files/index.ts';

/** Set once the vault's own `historyDays` has taken over from the default on this device. */
const DEFAULT_ENDED_KEY = 'default-window-ended/';
const DISPUTED_KEY = 'disputed/';
const disputedSchema = v.record(v.string(), v.number());

/** Which changes can still be undone, as this device has itself seen them age. */
export class Window {
  /** The changes that have left it. It holds all that they build on too. */
  readonly expired: ReadonlySet<string>;
  /** The last of those. They stay in the log, as the point where history begins. */
  readonly edge: ReadonlySet<string>;
  readonly days: number;
  /** Since when this device has been watching, if some changes may be older than that. */
  readonly watchedSince: number | undefined;
  readonly #view: View;
  readonly #firstSeen: ReadonlyMap<string, number>;
  readonly #isOverridden: boolean;
  readonly #now: number;

  /** With `isOverridden`, every change that has been made so far leaves it. */
  static async of(catalog: Catalog, isOverridden: boolean): Promise<Window> {
    return catalog.read(async (view) => {
      const log = await ChangeLog.read(view);
      const firstSeen = await firstSeenIn(view, log);
      const now = earliestNow(catalog.providerSet);
      const isOlder = (change: string, days: number): boolean =>
        isOverridden || now - (firstSeen.get(change) ?? Infinity) >= days * DAY_MS;
      const days = await daysInForce(view, isOlder);
      return new Window({ view, log, firstSeen, days, isOverridden, now });
    });
  }

  private constructor(parts: {
    view: View;
    log: ChangeLog;
    firstSeen: ReadonlyMap<string, number>;
    days: number;
    isOverridden: boolean;
    now: number;
  }) {
    const { log, firstSeen, days, isOverridden, now } = parts;
    this.days = days;
    this.#view = parts.view;
    this.#firstSeen = firstSeen;
    this.#isOverridden = isOverridden;
    this.#now = now;
    const changes = [...log.changes.values()];
    const expired = changes.filter(
      ({ hash }) => isOverridden || this.#hasPassed(firstSeen.get(hash)),
    );
    const builtOn = new Set(expired.flatMap(({ parents }) => parents));
    this.expired = new Set(expired.map(({ hash }) => hash));
    this.edge = new Set([...this.expired].filter((hash) => !builtOn.has(hash)));
    const seenLate = changes.find(
      ({ hash, time }) => !this.expired.has(hash) && this.#hasPassed(time),
    );
    this.watchedSince = seenLate && firstSeen.get(seenLate.hash);
  }

  /** When a change leaves the window; 0 if it has. One that has only just arrived stays for all of it. */
  readonly keptUntil = (change: string): number => {
    if (this.expired.has(change)) return 0;
    return (this.#firstSeen.get(change) ?? this.#now) + this.days * DAY_MS;
  };

  /**
   * Records that a snapshot hides, and does not agree with, get the whole window too. This gives a
   * test for those that have had it.
   */
  async releases(): Promise<(hash: string) => boolean> {
    const since = (await this.#view.data.store.value(DISPUTED_KEY, disputedSchema)) ?? {};
    return (hash) => this.#isOverridden || this.#hasPassed(since[hash]);
  }

  /** Gives the time at which the last of them is released. */
  async saveDisputed(hashes: readonly string[]): Promise<number> {
    const { store, context } = this.#view.data;
    const before = (await store.value(DISPUTED_KEY, disputedSchema)) ?? {};
    const now = latestNow(context.providerSet);
    const since = hashes.map((hash) => [hash, before[hash] ?? now] as const);
    await store.setValue(DISPUTED_KEY, since.length > 0 ? Object.fromEntries(since) : undefined);
    return since.reduce((latest, [, time]) => Math.max(latest, time), 0) + this.days * DAY_MS;
  }

  /** Once the changes that have left it are out of the catalog. */
  forgetExpired(): Promise<void> {
    const times = [...this.edge].flatMap((hash) => this.#firstSeen.get(hash) ?? []);
    return forgetSightingsBefore(this.#view, Math.min(this.#now, ...times));
  }

  #hasPassed(since = Infinity): boolean {
    return since !== Infinity && (this.days === 0 || this.#now - since >= this.days * DAY_MS);
  }
}

async function firstSeenIn(view: View, log: ChangeLog): Promise<Map<string, number>> {
  const firstSeen = new Map<string, number>();
  const found = new Set<string>();
  const addSightings = async (): Promise<void> => {
    for (const { time, heads } of await sightingsOf(view))
      for (const hash of log.addAncestry(heads, found)) firstSeen.set(hash, time);
  };
  await addSightings();
  if (view.lineage.parents.every((hash) => found.has(hash))) return firstSeen;
  await saveSighting(view);
  await addSightings();
  return firstSeen;
}

/** A setting holds until the change that replaced it is as old as the setting asked for. */
async function daysInForce(
  view: View,
  isOlder: (change: string, days: number) => boolean,
): Promise<number> {
  const { store } = view.data;
  const usual = DEFAULT_RETENTION.historyDays;
  let hasDefaultEnded = (await store.value(DEFAULT_ENDED_KEY, v.boolean())) ?? false;
  const settings: number[] = [];
  for await (const facts of view.facts(KEYS.value(RETENTION_KEY), { use: 'often', past: true })) {
    for (const group of groupsOf(facts)) {
      for (const { row } of group) {
        if (row?.type !== 'value') continue;
        const days = v.parse(
          v.fallback(retentionSchema, { ...DEFAULT_RETENTION }),
          row.value,
        ).historyDays;
        if (!group.some(({ by }) => by !== undefined && isOlder(by, days))) settings.push(days);
        hasDefaultEnded ||= isOlder(row.hash, usual);
      }
    }
  }
  if (hasDefaultEnded) await store.setValue(DEFAULT_ENDED_KEY, true);
  return Math.max(...settings, hasDefaultEnded && settings.length > 0 ? 0 : usual);
}
