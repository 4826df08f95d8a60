import type { Core, Matrix } from '../../engine/core/index.ts';
import type { Primitive } from '../../engine/schemes/index.ts';
import { cut, TAG_BYTES } from '../../engine/schemes/index.ts';
import {
  type Bytes,
  discard,
  fillRandom,
  primitives,
  randomBytes,
  range,
  sha256,
} from '../../engine/util/index.ts';
import { checkBytes, type Workload } from './workload.ts';

/**
 * Beside what the schemes use: a plain copy, and AES-CTR's keystream as a random generator, which
 * Shor et al. found the fastest in native code.
 */
export type Measurable = Primitive | 'copy' | 'aes-ctr-keystream';

/** Readies and checks one call on `callBytes`, which may return a promise. */
type Prepare = (core: Core, callBytes: number) => Promise<(input: Bytes) => unknown>;

// The outputs are thrown away, so here a key may meet one nonce again and again.
const NONCE = new Uint8Array(12);
const ASSOCIATED_DATA = new Uint8Array(20);
const GCM = { name: 'AES-GCM', iv: NONCE, additionalData: ASSOCIATED_DATA };
const CTR = { name: 'AES-CTR', counter: new Uint8Array(16), length: 64 };

const PREPARE: Record<Measurable, Prepare> = {
  'aes-gcm': (_core, callBytes) => webCipher(GCM, callBytes),
  'aes-ctr': (_core, callBytes) => webCipher(CTR, callBytes),
  async 'chacha20-poly1305'(core, callBytes) {
    const key = randomBytes(32);
    const sealed = new Uint8Array(callBytes + TAG_BYTES);
    const seal = (input: Bytes) => core.chachaSeal(key, NONCE, ASSOCIATED_DATA, input, sealed);
    const [sample, opened] = [randomBytes(callBytes), new Uint8Array(callBytes)];
    seal(sample);
    core.chachaOpen(key, NONCE, ASSOCIATED_DATA, sealed, opened);
    checkBytes('ChaCha20-Poly1305', opened, sample);
    return seal;
  },
  'sha-256': async () => sha256,
  async 'hmac-sha-256'() {
    const fingerprintOf = await primitives.hmacSha256(randomBytes(32));
    return fingerprintOf;
  },
  async random(_core, callBytes) {
    const target = new Uint8Array(callBytes);
    return () => fillRandom(target);
  },
  async 'aes-ctr-keystream'(_core, callBytes) {
    const encrypt = await webCipher(CTR, callBytes);
    const [zeros, target] = [new Uint8Array(callBytes), new Uint8Array(callBytes)];
    return () => encrypt(zeros, target);
  },
  async copy(_core, callBytes) {
    const target = new Uint8Array(callBytes);
    return (input) => target.set(input);
  },
};

export const MEASURABLES = Object.keys(PREPARE) as Measurable[];

/** Goes through `data`, a whole number of calls long, with `atOnce` calls in flight. */
export async function primitiveWorkload(
  core: Core,
  primitive: Measurable,
  data: Bytes,
  { callBytes, atOnce }: { callBytes: number; atOnce: number },
): Promise<Workload> {
  const call = await PREPARE[primitive](core, callBytes);
  const batches = batchesOf(data, callBytes, atOnce);
  return {
    bytes: data.length,
    async run() {
      for (const batch of batches) await Promise.all(batch.map((input) => call(input)));
    },
  };
}

/**
 * `Core.multiply`, with its copies into and out of WebAssembly memory. It goes through `data`,
 * `dataPieces` at a time, and keeps every chunk's outputs, as encoding must. The other inputs stand
 * for random pieces, and are the same for every chunk.
 */
export function kernelWorkload(
  core: Core,
  matrix: Matrix,
  data: Bytes,
  { pieceBytes, dataPieces }: { pieceBytes: number; dataPieces: number },
): Workload {
  const others = range(dataPieces, matrix.columns).map(() => randomBytes(pieceBytes));
  const chunks = batchesOf(data, pieceBytes, dataPieces).map((own) => ({
    inputs: [...own, ...others],
    outputs: cut(new Uint8Array(matrix.rows * pieceBytes), matrix.rows),
  }));
  return {
    bytes: data.length,
    run() {
      for (const { inputs, outputs } of chunks) core.multiply(matrix, inputs, outputs);
    },
  };
}

function batchesOf(data: Bytes, callBytes: number, atOnce: number): Bytes[][] {
  const inputs = cut(data, data.length / callBytes);
  return range(0, Math.ceil(inputs.length / atOnce)).map((i) =>
    inputs.slice(i * atOnce, (i + 1) * atOnce),
  );
}

async function webCipher(algorithm: Algorithm, callBytes: number) {
  const { subtle } = crypto;
  const key = await subtle.importKey('raw', randomBytes(32), algorithm.name, false, [
    'encrypt',
    'decrypt',
  ]);
  const sample = randomBytes(callBytes);
  const opened = await subtle.decrypt(algorithm, key, await subtle.encrypt(algorithm, key, sample));
  checkBytes(algorithm.name, new Uint8Array(opened), sample);
  return async (input: Bytes, target?: Bytes): Promise<void> => {
    const result = new Uint8Array(await subtle.encrypt(algorithm, key, input));
    target?.set(result);
    discard(result);
  };
}
