import type { Argon2Parameters } from '../core/core.ts';
import { StrewError } from '../errors.ts';
import { LINK_ID_BYTES } from '../format/names.ts';
import type { CoderPool } from '../transfer/coder-pool.ts';
import { type Bytes, concatBytes, deriveBytes, fromHex, toHex, utf8 } from '../util/bytes.ts';

export const MANIFEST_KEY_BYTES = 32;
const MAX_PASSWORD_BYTES = 1024;

export interface Lock {
  password: string;
  stretching: Argon2Parameters;
}

/** Providers see it, and cannot get back from it to the secret. */
export async function linkIdOf(secret: Bytes): Promise<string> {
  return toHex(await deriveBytes(secret, 'strew link id', LINK_ID_BYTES));
}

/** With a lock it takes both the URL and the password: no provider can even test a guess. */
export async function manifestKeyOf(
  coders: CoderPool,
  secret: Bytes,
  lock: Lock | undefined,
  signal: AbortSignal,
): Promise<Bytes> {
  const stretched = lock ? await stretch(coders, lock, await linkIdOf(secret), signal) : [];
  const material = concatBytes(secret, Uint8Array.from(stretched));
  return deriveBytes(material, 'strew link manifest', MANIFEST_KEY_BYTES);
}

function stretch(
  coders: CoderPool,
  { password, stretching }: Lock,
  salt: string,
  signal: AbortSignal,
): Promise<Bytes> {
  const bytes = utf8(password.normalize('NFC'));
  if (bytes.length === 0 || bytes.length > MAX_PASSWORD_BYTES) {
    throw new StrewError('passphrase', `A password has 1 to ${MAX_PASSWORD_BYTES} bytes.`);
  }
  return coders.run(signal, (coder) => coder.stretch(bytes, fromHex(salt), stretching));
}
