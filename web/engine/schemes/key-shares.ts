import type { Core } from '../core/index.ts';
import { at, type Bytes, randomBytes, range } from '../util/index.ts';
import { polynomialCode } from './parts/codes.ts';
import type { LinearCode, Pieces } from './parts/linear-code.ts';

/** Shamir's classic scheme for a short secret: any `threshold` of `count` shares give it back. */
export class KeySharing {
  readonly #code: LinearCode;

  constructor(core: Core, threshold: number, count: number) {
    this.#code = polynomialCode(core, { k: 1, z: threshold - 1, r: count - threshold });
  }

  share(secret: Bytes): Bytes[] {
    const { rows, columns } = this.#code.generator;
    const shares = range(0, rows).map(() => new Uint8Array(secret.length));
    const random = range(1, columns).map(() => randomBytes(secret.length));
    this.#code.encode([secret, ...random], shares);
    return shares;
  }

  combine(shares: Pieces): Bytes {
    return at(this.#code.recover(shares, [0]), 0).slice();
  }

  rebuild(shares: Pieces, index: number): Bytes {
    return this.#code.rebuild(shares, index).slice();
  }
}
