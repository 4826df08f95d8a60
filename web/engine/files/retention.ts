import * as v from 'valibot';
import type { Catalog } from '../catalog/index.ts';
import { type CommitParts, commitChange, DAY_MS, ValueTable } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { clampTime, integer } from '../format/index.ts';

const MOST_DAYS = 36_500;

/** After how many days a collection deletes things for good. With null it never does. */
export interface Retention {
  /** Counted from when an item went to the trash. */
  trashDays: number | null;
  /** Counted from when a newer version replaced it. */
  versionDays: number | null;
}

/** By default no clock can destroy anything but what a user has thrown away. */
const DEFAULT_RETENTION: Retention = { trashDays: 30, versionDays: null };

const days = v.nullable(integer(0, MOST_DAYS));
const schema = v.object({ trashDays: days, versionDays: days });
const RETENTION = new ValueTable('retention', schema);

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
  async set({ trashDays, versionDays }: Partial<Retention>): Promise<Retention> {
    const { catalog, session } = this.#parts;
    await catalog.sync(session.signal);
    const before = await this.get();
    const retention = {
      trashDays: trashDays === undefined ? before.trashDays : trashDays,
      versionDays: versionDays === undefined ? before.versionDays : versionDays,
    };
    if (!v.is(schema, retention)) {
      throw new StrewError(
        'invalid',
        `Retention is a whole number of days, from 0 to ${MOST_DAYS}.`,
      );
    }
    await commitChange(this.#parts, { values: [RETENTION.set(retention)] });
    return retention;
  }
}

export async function retentionOf(catalog: Catalog): Promise<Retention> {
  return (await catalog.read((view) => RETENTION.get(view))) ?? { ...DEFAULT_RETENTION };
}

/** When something that is kept for `days` from `start` expires; undefined for never. */
export function endOf(start: number, days: number | null): number | undefined {
  return days === null ? undefined : clampTime(start + days * DAY_MS);
}
