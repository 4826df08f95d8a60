import {
  type Catalog,
  ChangeLog,
  type ChangeRow,
  findDisputed,
  KEYS,
  Listed,
  latestNow,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { at, formatMinute, quote } from '../util/index.ts';
import type { Point } from './point.ts';
import { type Moment, SLACK_MS, timelineOf } from './timeline.ts';

const MINUTE_MS = 60_000;

/** The vault at one point: these records, and all that they build on. */
export interface Cut {
  heads: string[];
  time: number;
}

/** Every record that history knows, with those that a false snapshot hides. */
export class Log {
  /** Oldest first. */
  readonly moments: readonly Moment[];
  readonly now: number;
  /** Set if the snapshots in force do not agree with what they replace. */
  readonly hidden: Listed | undefined;
  /** The names of the records that claim a later format. */
  readonly newer: readonly string[];
  readonly #rows: ReadonlyMap<string, ChangeRow>;

  static async read(catalog: Catalog, signal: AbortSignal): Promise<Log> {
    const isDisputed = (await findDisputed(catalog, signal)).length > 0;
    const listed =
      isDisputed || catalog.hasNewer ? await Listed.read(catalog, isDisputed, signal) : undefined;
    const hidden = isDisputed ? listed : undefined;
    const rows = new Map((await catalog.read(ChangeLog.read)).changes);
    // Records come first, and then the oldest snapshots: what a later one says of them may be false.
    const found = new Set<string>();
    for (const facts of hidden
      ? [hidden.recordFacts(KEYS.changes), hidden.snapshotFacts(KEYS.changes)]
      : []) {
      for await (const { row } of facts) {
        if (row?.type !== 'change' || found.has(row.hash)) continue;
        found.add(row.hash);
        rows.set(row.hash, row);
      }
    }
    return new Log(rows, latestNow(catalog.providerSet), hidden, listed?.newer ?? []);
  }

  private constructor(
    rows: ReadonlyMap<string, ChangeRow>,
    now: number,
    hidden: Listed | undefined,
    newer: readonly string[],
  ) {
    this.#rows = rows;
    this.moments = timelineOf(rows, now);
    this.now = now;
    this.hidden = hidden;
    this.newer = newer;
  }

  /** Whether history holds the vault as this record's writer saw it. */
  reachesBefore({ parents }: ChangeRow): boolean {
    return parents.length === 0 || parents.some((hash) => this.#rows.has(hash));
  }

  cutAt(point: Point): Cut {
    if ('time' in point) {
      if (point.time > this.now + SLACK_MS)
        throw new StrewError('invalid', `${formatMinute(point.time)} is in the future.`);
      // The start of history is shown to the minute, and must be usable as it is shown.
      const start = this.moments[0]?.time ?? 0;
      const until = start - point.time < MINUTE_MS ? Math.max(start, point.time) : point.time;
      const rows = this.moments.filter(({ time }) => time <= until).map(({ row }) => row);
      if (rows.length === 0 && this.moments.length > 0) throw this.#tooEarly();
      const builtOn = new Set(rows.flatMap(({ parents }) => parents));
      return {
        heads: rows.map(({ hash }) => hash).filter((it) => !builtOn.has(it)),
        time: point.time,
      };
    }
    const { row, time } = this.#find(point.id);
    if (!point.isBefore) return { heads: [row.hash], time };
    const { action } = row;
    const first = (action && this.moments.find((it) => it.row.action?.id === action.id)) || {
      row,
      time,
    };
    if (!this.reachesBefore(first.row)) throw this.#tooEarly();
    return { heads: first.row.parents.filter((hash) => this.#rows.has(hash)), time: first.time };
  }

  /** The records that a cut includes. */
  recordsOf({ heads }: Cut): Set<string> {
    const found = new Set(heads);
    for (const { row } of this.moments.toReversed()) {
      if (found.has(row.hash)) for (const parent of row.parents) found.add(parent);
    }
    return found;
  }

  #find(id: string): Moment {
    const found = this.moments.filter(({ row }) => row.hash.startsWith(id));
    if (found.length === 1) return at(found, 0);
    if (found.length > 1) {
      throw new StrewError(
        'invalid',
        `Several changes have ids that start with ${quote(id)}. Give more digits.`,
      );
    }
    if (this.newer.some((hash) => hash.startsWith(id))) {
      throw new StrewError(
        'invalid',
        `The change ${quote(id)} cannot be read. Name one that came before it.`,
      );
    }
    throw new StrewError('not-found', `History has no change ${quote(id)}.${this.#reach}`);
  }

  #tooEarly(): StrewError {
    return new StrewError('not-found', `That is before history begins.${this.#reach}`);
  }

  get #reach(): string {
    const [first] = this.moments;
    if (!first) return '';
    return ` It goes back to ${formatMinute(first.time)}, the change ${first.row.hash.slice(0, 8)}.`;
  }
}
