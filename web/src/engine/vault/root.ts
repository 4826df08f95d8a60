import * as v from 'valibot';
import type { Argon2Parameters } from '../core/core.ts';
import { newerFormat } from '../errors.ts';
import {
  checkFields,
  hex,
  integer,
  PROVIDER_ID_BYTES,
  parseJson,
  VAULT_ID_BYTES,
} from '../format/fields.ts';
import { MAX_PIECES } from '../schemes/layouts.ts';
import { type Bytes, fromHex, KIB, toHex, utf8 } from '../util/bytes.ts';
import { isSigned, sign, type VaultKeys } from './keys.ts';

const ROOT_VERSION = 1;
export const SALT_BYTES = 16;
/** The secret is a key and a checksum; a passphrase adds a nonce and a tag. */
const SHARE_BYTES = { keyless: 48, passphrase: 76 };

export interface Stretching extends Argon2Parameters {
  salt: string;
}

/** What all roots of one generation say alike. */
export interface Charter {
  vault: string;
  generation: number;
  k: number;
  r: number;
  /** Provider ids. The one at position i holds the key share at the point i + 1. */
  providers: string[];
  /** Null in a keyless vault. */
  passphrase: Stretching | null;
  /** Made by try-out mode, unasked. Until it holds something, creating a vault takes it over. */
  provisional: boolean;
}

export interface Root extends Charter {
  provider: string;
  share: string;
  mac: string;
}

const rootSchema: v.GenericSchema<unknown, Root> = v.pipe(
  v.object({
    version: v.literal(ROOT_VERSION),
    vault: hex(VAULT_ID_BYTES),
    generation: integer(1),
    k: integer(1, MAX_PIECES),
    r: integer(0, MAX_PIECES),
    providers: v.pipe(v.array(hex(PROVIDER_ID_BYTES)), v.maxLength(MAX_PIECES)),
    // Bounded, because a root is read before anything can vouch for it.
    passphrase: v.nullable(
      v.object({
        salt: hex(SALT_BYTES),
        memoryKiB: integer(8 * KIB, 512 * KIB),
        iterations: integer(1, 10),
        parallelism: integer(1, 16),
      }),
    ),
    provisional: v.boolean(),
    provider: hex(PROVIDER_ID_BYTES),
    share: v.union([hex(SHARE_BYTES.keyless), hex(SHARE_BYTES.passphrase)]),
    mac: hex(32),
  }),
  v.check(
    ({ k, r, providers, provider, passphrase, share }) =>
      k + r <= providers.length &&
      providers.includes(provider) &&
      share.length === 2 * (passphrase ? SHARE_BYTES.passphrase : SHARE_BYTES.keyless),
  ),
);

export async function encodeRoot(
  keys: VaultKeys,
  charter: Charter,
  provider: string,
  share: Bytes,
): Promise<Bytes> {
  const unsigned = { version: ROOT_VERSION, ...charter, provider, share: toHex(share) };
  const mac = toHex(await sign(keys.root, signedBytes(unsigned)));
  return utf8(`${JSON.stringify({ ...unsigned, mac })}\n`);
}

export function decodeRoot(bytes: Bytes): Root {
  const json = parseJson(bytes);
  if (v.is(v.object({ version: integer(ROOT_VERSION + 1) }), json)) {
    throw newerFormat('The vault', json.version);
  }
  return checkFields(rootSchema, json);
}

export function isAuthentic(keys: VaultKeys, root: Root): Promise<boolean> {
  return isSigned(keys.root, fromHex(root.mac), signedBytes(root));
}

/** Equal for two roots exactly when their charters are. */
export function charterText(charter: Charter): string {
  const { vault, generation, k, r, providers, passphrase: p, provisional } = charter;
  const stretching = p ? [p.salt, p.memoryKiB, p.iterations, p.parallelism].join() : 'keyless';
  return [ROOT_VERSION, vault, generation, k, r, providers.join(), stretching, provisional].join(
    ' ',
  );
}

function signedBytes(root: Omit<Root, 'mac'>): Bytes {
  return utf8(`${charterText(root)} ${root.provider} ${root.share}`);
}
