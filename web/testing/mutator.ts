import { seededBytes } from './rig.ts';

const NUMBERS = [-1, 0, 1, 2, 255, 256, 65_536, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 1e308, 0.5];
const TEXTS = ['', '..', '/', 'a//b', '\0', '\ud800', '__proto__', 'x'.repeat(70_000)];
const STRANGERS = [null, true, {}, [], [[]], 7, 'seven', undefined];

/** Seeded damage to bytes and to JSON. */
export class Mutator {
  readonly #random: DataView;
  #drawn = 0;

  constructor(seed: string) {
    this.#random = new DataView(seededBytes(1024, seed).buffer);
  }

  below(bound: number): number {
    return this.#random.getUint32((4 * this.#drawn++) % 1024) % bound;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  /** Changes fall within the first `span` bytes. */
  bytes(original: Uint8Array, span = original.length): Uint8Array {
    const bytes = [...original];
    for (let changes = 1 + this.below(3); changes > 0; changes--) {
      const at = this.below(span);
      this.pick([
        () => (bytes[at] ^= 1 << this.below(8)),
        () => (bytes[at] = this.pick([0, 1, 127, 255])),
        () => bytes.fill(255, at, at + 4),
        () => bytes.splice(at, 1 + this.below(40)),
        () => bytes.splice(at, 0, ...bytes.slice(at, at + this.below(40))),
        () => bytes.splice(at),
      ])();
    }
    return Uint8Array.from(bytes);
  }

  /** As `bytes`, and then one of `pieces` is put in. */
  text(original: string, pieces: readonly string[]): string {
    const text = this.below(2) ? original : `${Buffer.from(this.bytes(Buffer.from(original)))}`;
    const at = this.below(text.length + 1);
    return text.slice(0, at) + this.pick(pieces) + text.slice(at);
  }

  /** Most changes keep a value's type and shape, so that they pass a schema and reach its users. */
  json(original: unknown): unknown {
    const top = { value: structuredClone(original) };
    for (let changes = 1 + this.below(2); changes > 0; changes--) {
      const slots = slotsIn(top);
      // By field first, or long lists of ids would take nearly every change.
      const field = this.pick([...new Set(slots.map((it) => it.field))]);
      const { holder, key } = this.pick(slots.filter((it) => it.field === field));
      holder[key] = this.#changed(
        holder[key],
        slots.map((it) => it.holder[it.key]),
      );
    }
    return top.value ?? null;
  }

  #changed(value: unknown, others: unknown[]): unknown {
    if (this.below(8) === 0) return structuredClone(this.pick(STRANGERS));
    if (typeof value === 'number') {
      const borrowed = this.pick(others.filter((it) => typeof it === 'number'));
      return this.pick([value + 1, value - 1, value * 2, borrowed, this.pick(NUMBERS)]);
    }
    if (typeof value === 'string') {
      const alike = others.filter((it) => typeof it === 'string' && it.length === value.length);
      const word = this.pick(['aes-rs', 'ssms', 'aont-rs', 'shamir', 'file', 'folder', 'swept']);
      return this.pick([
        this.pick(alike),
        this.pick(alike),
        [...value].reverse().join(''),
        word,
        this.pick(TEXTS),
      ]);
    }
    if (Array.isArray(value)) {
      return this.pick([
        [],
        value.slice(1),
        value.toReversed(),
        [...value, ...structuredClone(value)],
      ]);
    }
    return typeof value === 'boolean' ? !value : undefined;
  }
}

function slotsIn(holder: object, path = ''): { holder: object; key: string; field: string }[] {
  return Object.entries(holder).flatMap(([key, value]) => {
    const isList = Array.isArray(holder) && holder.every((it) => typeof it === typeof holder[0]);
    const field = `${path}.${isList ? '' : key}`;
    return [
      { holder, key, field },
      ...(value && typeof value === 'object' ? slotsIn(value, field) : []),
    ];
  });
}
