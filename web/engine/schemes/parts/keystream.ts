import { type Bytes, discard, KIB } from '../../util/index.ts';
import type { PrimitiveCalls } from '../scheme.ts';

const BLOCK_BYTES = 16;
/** Each key encrypts one plaintext, so the counter can start at zero. */
const CTR = { name: 'AES-CTR', counter: new Uint8Array(BLOCK_BYTES), length: 64 };

/** AES-256 in counter mode, where encrypting and decrypting are the same. */
export async function applyKeystream(rawKey: Bytes, bytes: Bytes): Promise<Bytes> {
  const key = await crypto.subtle.importKey('raw', rawKey, CTR.name, false, ['encrypt']);
  return new Uint8Array(await crypto.subtle.encrypt(CTR, key, bytes));
}

/** Chromium takes fresh pages for each larger copy, and their faults cost more than AES does. */
const CALL_BYTES = 128 * KIB;

/** As `applyKeystream`, but it overwrites `bytes`. */
export async function applyKeystreamInPlace(rawKey: Bytes, bytes: Bytes): Promise<void> {
  const key = await crypto.subtle.importKey('raw', rawKey, CTR.name, false, ['encrypt']);
  for (let start = 0; start < bytes.length; start += CALL_BYTES) {
    const counter = new Uint8Array(BLOCK_BYTES);
    new DataView(counter.buffer).setUint32(BLOCK_BYTES - 4, start / BLOCK_BYTES);
    const slice = bytes.subarray(start, start + CALL_BYTES);
    const result = new Uint8Array(await crypto.subtle.encrypt({ ...CTR, counter }, key, slice));
    slice.set(result);
    discard(result);
  }
}

/** The calls that `applyKeystreamInPlace` makes. */
export function keystreamWork(bytes: number): PrimitiveCalls[] {
  const whole = { calls: Math.floor(bytes / CALL_BYTES), callBytes: CALL_BYTES };
  return [whole, { calls: 1, callBytes: bytes % CALL_BYTES }]
    .filter(({ calls, callBytes }) => calls * callBytes > 0)
    .map((it) => ({ primitive: 'aes-ctr', ...it }));
}
