import { StrewError } from '../errors.ts';
import { type Bytes, equalBytes, randomBytes, sha256, utf8 } from '../util/bytes.ts';
import { at, range } from '../util/lists.ts';
import { reedSolomonCode } from './parts/codes.ts';
import { systematicRoles } from './parts/encrypt-then-code.ts';
import type { Layout, Scheme } from './scheme.ts';

const KEY_BYTES = 32;
const CANARY = utf8('strew aont-rs v1');
/** Someone with k − 1 pieces could try every value of a shorter last one. */
const LEAST_PIECE_BYTES = 32;
/** Each key encrypts one package, so the counter can start at zero. */
const CTR = { name: 'AES-CTR', counter: new Uint8Array(16), length: 64 };

/** Resch and Plank's all-or-nothing transform: each chunk becomes one package of k pieces. */
export const aontRs: Scheme<'aont-rs'> = {
  id: 'aont-rs',
  code: 4,
  title: 'All-or-nothing (AONT-RS)',
  summary: 'Encrypts, and hides the key in the result, so that it opens only as a whole.',
  family: 'encryption',
  leastK: 2,
  keyHolder: 'none',

  describe: (layout) => ({
    roles: systematicRoles(layout, 'encrypted'),
    readers: `Any ${layout.k} providers together, even without the passphrase.`,
    safeFrom: layout.k - 1,
    smallReadPieces: layout.k,
  }),
  pieceBytes,
  piecesFor: () => undefined,
  dispersal: reedSolomonCode,
  work(layout, chunkBytes) {
    const callBytes = layout.k * pieceBytes(layout, chunkBytes) - KEY_BYTES;
    return [
      { primitive: 'aes-ctr', calls: 1, callBytes },
      { primitive: 'sha-256', calls: 1, callBytes },
    ];
  },

  async codec(core, layout) {
    const code = reedSolomonCode(core, layout);
    let buffer: Bytes = new Uint8Array(0);
    const packageFor = (chunkBytes: number): Bytes => {
      const length = layout.k * pieceBytes(layout, chunkBytes);
      if (buffer.length !== length) buffer = new Uint8Array(length);
      return buffer;
    };
    return {
      async encode(_chunk, plain, pieces) {
        const padded = packageFor(plain.length).subarray(0, -KEY_BYTES);
        padded.set(plain);
        padded.fill(0, plain.length).set(CANARY, padded.length - CANARY.length);
        const key = randomBytes(KEY_BYTES);
        const ciphertext = await applyKeystream(key, padded);
        const difference = xor(key, await sha256(ciphertext));
        const { length } = at(pieces, 0);
        for (const i of range(0, layout.k)) {
          at(pieces, i).set(ciphertext.subarray(i * length, (i + 1) * length));
        }
        at(pieces, layout.k - 1).set(difference, length - KEY_BYTES);
        code.encode(pieces, pieces);
      },

      async decode(chunk, { chunkBytes, from, to }, pieces, target) {
        const whole = packageFor(chunkBytes);
        code.recover(pieces, range(0, layout.k)).forEach((piece, i) => {
          whole.set(piece, i * piece.length);
        });
        const ciphertext = whole.subarray(0, -KEY_BYTES);
        const key = xor(whole.subarray(-KEY_BYTES), await sha256(ciphertext));
        const padded = await applyKeystream(key, ciphertext);
        if (!equalBytes(padded.subarray(-CANARY.length), CANARY)) {
          throw new StrewError('damaged', `Chunk ${chunk} does not decrypt: its canary is wrong.`);
        }
        target.set(padded.subarray(from, to));
      },
    };
  },
};

function pieceBytes({ k }: Layout, chunkBytes: number): number {
  return Math.max(LEAST_PIECE_BYTES, Math.ceil((chunkBytes + CANARY.length + KEY_BYTES) / k));
}

/** In counter mode, encrypting and decrypting are the same. */
async function applyKeystream(rawKey: Bytes, bytes: Bytes): Promise<Bytes> {
  const key = await crypto.subtle.importKey('raw', rawKey, CTR.name, false, ['encrypt']);
  return new Uint8Array(await crypto.subtle.encrypt(CTR, key, bytes));
}

function xor(a: Bytes, b: Bytes): Bytes {
  return a.map((byte, i) => byte ^ at(b, i));
}
