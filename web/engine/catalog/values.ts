import * as v from 'valibot';
import { messageOf, StrewError } from '../errors.ts';
import { checkFields } from '../format/index.ts';
import { quote } from '../util/index.ts';
import { type Assignment, byPosition } from './changes.ts';
import { KEYS, type ValueRow } from './rows.ts';
import { valueKey } from './schemas.ts';
import type { View } from './view.ts';

/**
 * The keys of the catalog that start with one prefix, and hold one kind of JSON value. Of values
 * set at the same time, the last by position holds. A clear undoes only what its writer had seen.
 */
export class ValueTable<Value> {
  readonly #prefix: string;
  readonly #schema: v.GenericSchema<unknown, Value>;

  /** With a prefix such as "link/" it holds many, by name. With "zone" it holds one, unnamed. */
  constructor(prefix: string, schema: v.GenericSchema<unknown, Value>) {
    this.#prefix = prefix;
    this.#schema = schema;
  }

  async get(view: View, name = ''): Promise<Value | undefined> {
    const rows = await view.rows<ValueRow>(KEYS.value(this.#prefix + name));
    const last = rows.sort(byPosition).at(-1);
    return last && this.#check(last);
  }

  /** In the order of their names. */
  async *list(view: View, namePrefix = ''): AsyncGenerator<[name: string, value: Value]> {
    let last: ValueRow | undefined;
    const named = (row: ValueRow): [string, Value] => [
      row.key.slice(this.#prefix.length),
      this.#check(row),
    ];
    for await (const row of view.scan<ValueRow>(KEYS.values(this.#prefix + namePrefix))) {
      if (last && last.key !== row.key) yield named(last);
      if (last?.key !== row.key || byPosition(last, row) < 0) last = row;
    }
    if (last) yield named(last);
  }

  /** For a commit's `values`. */
  set(value: Value, name = ''): Assignment {
    // Checked as readers will see it, so that nothing is committed which they would refuse.
    const stored: unknown = JSON.parse(JSON.stringify(value));
    v.assert(this.#schema, stored);
    return { ...this.clear(name), value: stored };
  }

  /** For a commit's `values`. */
  clear(name = ''): Assignment {
    return { key: v.parse(valueKey, this.#prefix + name), records: [] };
  }

  #check({ key, value }: ValueRow): Value {
    try {
      return checkFields(this.#schema, value);
    } catch (error) {
      const cause = messageOf(error);
      throw new StrewError('damaged', `The catalog’s ${quote(key)} cannot be read: ${cause}.`);
    }
  }
}

/** Each assignment cancels the values before it, so that they do not pile up. */
export async function replacingValues(
  view: View,
  assignments: readonly Assignment[],
): Promise<Assignment[]> {
  const replacing: Assignment[] = [];
  for (const assignment of assignments) {
    const rows = await view.rows<ValueRow>(KEYS.value(assignment.key));
    replacing.push({ ...assignment, records: rows.map(({ hash }) => hash) });
  }
  return replacing;
}
