import { afterEach, expect, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { codingOf, noise } from '../../testing/stripes.ts';
import { range } from '../util/lists.ts';
import { primitives, WEB_CRYPTO } from '../util/primitives.ts';
import { SCHEMES } from './registry.ts';
import { pieceCount } from './scheme.ts';
import { encodePieces } from './stripe-codec.ts';
import { DATA_PIECE_BYTES, StripeShape } from './stripe-shape.ts';

const core = await testCore();
Object.assign(primitives, WEB_CRYPTO);
const LONGEST_KEY_BYTES = 32;

afterEach(() => vi.restoreAllMocks());

// The benchmark's bound comes from these declarations, so one that overstates would flatter it.
test.each(SCHEMES)('$id does exactly the work that it declares', async (scheme) => {
  const coding = codingOf(scheme, 8, 2, 2);
  const plain = noise(coding.k * DATA_PIECE_BYTES);
  const { packBytes } = new StripeShape(coding, plain.length);
  const packs = range(0, pieceCount(coding)).map(() => new Uint8Array(packBytes));
  const { kernelMatrix } = scheme.dispersal(core, coding);
  const encrypt = vi.spyOn(crypto.subtle, 'encrypt').mock;
  const sign = vi.spyOn(crypto.subtle, 'sign').mock;
  // Measured at once, as a ciphertext is discarded after it has been hashed.
  const hashed: [string, number][] = [];
  const digest = crypto.subtle.digest.bind(crypto.subtle);
  vi.spyOn(crypto.subtle, 'digest').mockImplementation((hash, data) => {
    hashed.push([hash as string, data.byteLength]);
    return digest(hash, data);
  });
  const random = vi.spyOn(crypto, 'getRandomValues').mock;
  const seal = vi.spyOn(core, 'chachaSeal').mock;
  const multiply = vi.spyOn(core, 'multiply').mock;

  await encodePieces(core, coding, plain, packs);

  // Metadata blocks are left out with the keys that they hold: a stripe has a few, not each chunk.
  const isKeyWork = ([primitive, bytes]: [string, number]) =>
    scheme.blocks && (primitive === 'aes-gcm' || bytes <= LONGEST_KEY_BYTES);
  const call = (primitive: string, bytes: number) => [primitive.toLowerCase(), bytes];
  const made = [
    ...sign.calls.map(([, , data]) => call('hmac-sha-256', data.byteLength)),
    ...encrypt.calls.map(([cipher, , data]) => call((cipher as Algorithm).name, data.byteLength)),
    ...hashed.map(([hash, bytes]) => call(hash, bytes)),
    ...seal.calls.map(([, , , data]) => call('chacha20-poly1305', data.length)),
    ...random.calls
      .filter(([target]) => target.byteLength > LONGEST_KEY_BYTES)
      .map(([target]) => call('random', target.byteLength)),
  ];
  const declared = scheme
    .work(coding, plain.length)
    .flatMap(({ primitive, calls, callBytes }) => Array(calls).fill([primitive, callBytes]));
  expect(made.filter((it) => !isKeyWork(it))).toEqual(declared);
  const onPieces = multiply.calls.filter(([, [input]]) => (input?.length ?? 0) >= DATA_PIECE_BYTES);
  expect(onPieces.map(([matrix]) => matrix)).toEqual([kernelMatrix]);
});
