import * as v from 'valibot';
import type { Tree } from '../catalog/index.ts';
import { type CommitParts, commitChange, DAY_MS, ValueTable } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { clampTime, integer } from '../format/index.ts';

const MOST_DAYS = 36_500;

/** After how many days a collection removes things. With null it never does. */
export interface Retention {
  /** Counted from when an item went to the trash. */
  trashDays: number | null;
  /** Counted from when a newer version replaced it. */
  versionDays: number | null;
  /** How long whatever was removed stays in history. A shorter time starts once this has passed. */
  historyDays: number;
}

/** By default no clock can destroy anything but what a user has thrown away. */
export const DEFAULT_RETENTION: Retention = { trashDays: 30, versionDays: null, historyDays: 30 };
export const RETENTION_KEY = 'retention';

const days = v.nullable(integer(0, MOST_DAYS));
export const retentionSchema = v.looseObject({
  trashDays: days,
  versionDays: days,
  historyDays: v.optional(integer(0, MOST_DAYS), DEFAULT_RETENTION.historyDays),
});
const RETENTION = new ValueTable(RETENTION_KEY, retentionSchema);

/** The vault's one setting, for every device. */
export class RetentionSetting {
  readonly #parts: CommitParts;

  /** @internal */
  constructor(parts: CommitParts) {
    this.#parts = parts;
  }

  get(): Promise<Retention> {
    return retentionOf(this.#parts.catalog);
  }

  /** What is left out stays as it is. Nothing is deleted before the next collection. */
  async set({ trashDays, versionDays, historyDays }: Partial<Retention>): Promise<Retention> {
    const { catalog, session } = this.#parts;
    await catalog.sync(session.signal);
    const before = await this.get();
    const retention = {
      ...before,
      historyDays: historyDays ?? before.historyDays,
      trashDays: trashDays === undefined ? before.trashDays : trashDays,
      versionDays: versionDays === undefined ? before.versionDays : versionDays,
    };
    if (!v.is(retentionSchema, retention)) {
      throw new StrewError(
        'invalid',
        `Retention is a whole number of days, from 0 to ${MOST_DAYS}.`,
      );
    }
    await commitChange(this.#parts, { values: [RETENTION.set(retention)] });
    return retention;
  }
}

export async function retentionOf(catalog: Tree): Promise<Retention> {
  return (await catalog.read((view) => RETENTION.get(view))) ?? { ...DEFAULT_RETENTION };
}

/** When something that is kept for `days` from `start` expires; undefined for never. */
export function endOf(start: number, days: number | null): number | undefined {
  return days === null ? undefined : clampTime(start + days * DAY_MS);
}
