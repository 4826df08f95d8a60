import type { Core } from '../../core/index.ts';
import type { Bytes } from '../../util/index.ts';
import { at, primitives, range } from '../../util/index.ts';
import type { Layout, PrimitiveCalls, SchemeDescription } from '../scheme.ts';
import { reedSolomonCode } from './codes.ts';
import { systematicRoles } from './encrypt-then-code.ts';
import { applyKeystreamInPlace, keystreamWork } from './keystream.ts';
import type { LinearCode, Pieces } from './linear-code.ts';

// A package is a padded chunk under AES-CTR, then the key ⊕ the SHA-256 of that ciphertext.

export const PACKAGE_KEY_BYTES = 32;
/** Someone with k − 1 pieces could try every value of a shorter last one. */
const LEAST_PIECE_BYTES = 32;

export function describePackages(layout: Layout): SchemeDescription {
  return {
    roles: systematicRoles(layout, 'encrypted'),
    readers: `Any ${layout.k} providers together, even without the passphrase.`,
    safeFrom: layout.k - 1,
    smallReadPieces: layout.k,
  };
}

export function packagePieceBytes({ k }: Layout, contentBytes: number): number {
  return Math.max(LEAST_PIECE_BYTES, Math.ceil((contentBytes + PACKAGE_KEY_BYTES) / k));
}

export function packageWork(layout: Layout, contentBytes: number): PrimitiveCalls[] {
  const callBytes = layout.k * packagePieceBytes(layout, contentBytes) - PACKAGE_KEY_BYTES;
  return [...keystreamWork(callBytes), { primitive: 'sha-256', calls: 1, callBytes }];
}

/** Makes and opens packages, one call at a time. */
export class Packager {
  readonly #k: number;
  readonly #code: LinearCode;
  #buffer: Bytes = new Uint8Array(0);

  constructor(core: Core, layout: Layout) {
    this.#k = layout.k;
    this.#code = reedSolomonCode(core, layout);
  }

  /** Overwrites all n `pieces`. Zeros between `plain` and `ending` make the package fill k of them. */
  async seal(key: Bytes, plain: Bytes, ending: Bytes, pieces: Bytes[]): Promise<void> {
    const { length } = at(pieces, 0);
    const padded = this.#scratch(this.#k * length - PACKAGE_KEY_BYTES);
    padded.set(plain);
    padded.fill(0, plain.length).set(ending, padded.length - ending.length);
    await applyKeystreamInPlace(key, padded);
    const difference = xor(key, await primitives.sha256(padded));
    for (let i = 0; i < this.#k; i++) {
      at(pieces, i).set(padded.subarray(i * length, (i + 1) * length));
    }
    at(pieces, this.#k - 1).set(difference, length - PACKAGE_KEY_BYTES);
    this.#code.encode(pieces, pieces);
  }

  /** Nothing in the result has been checked. `padded` lasts until the next call. */
  async open(pieces: Pieces): Promise<{ key: Bytes; padded: Bytes }> {
    const data = this.#code.recover(pieces, range(0, this.#k));
    const whole = this.#scratch(this.#k * at(data, 0).length);
    for (const [i, piece] of data.entries()) whole.set(piece, i * piece.length);
    const padded = whole.subarray(0, -PACKAGE_KEY_BYTES);
    const key = xor(whole.subarray(-PACKAGE_KEY_BYTES), await primitives.sha256(padded));
    await applyKeystreamInPlace(key, padded);
    return { key, padded };
  }

  #scratch(length: number): Bytes {
    if (this.#buffer.length < length) this.#buffer = new Uint8Array(length);
    return this.#buffer.subarray(0, length);
  }
}

function xor(a: Bytes, b: Bytes): Bytes {
  return a.map((byte, i) => byte ^ at(b, i));
}
