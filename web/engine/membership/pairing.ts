import { base32crockford as base32 } from '@scure/base';
import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import type { Platform } from '../platform.ts';
import {
  MAX_PROVIDERS_FILE_BYTES,
  type ProvidersFile,
  parseProvidersFile,
} from '../providers/index.ts';
import {
  type Bytes,
  concatBytes,
  deflate,
  equalBytes,
  inflate,
  randomBytes,
  sha256,
  toHex,
  utf8,
} from '../util/index.ts';
import { seal, unseal } from './keys.ts';
import { KitSeal } from './kit-seal.ts';
import { SALT_BYTES } from './root.ts';

// Pairing hands a recovery kit to another device in two parts: a link, which holds the kit sealed,
// and a code, which is typed. A new device has no credentials, so no provider can carry either.

export const PAIRING_MINUTES = 10;
/** Of a link that still fits a QR code, which holds 4,296 capitals and fewer other characters. */
export const MAX_QR_LENGTH = 4000;
const VERSION = 1;
const MARKER = '#pair=';
/** Whoever has the link can try codes offline, so there must be too many: 2^80, each an Argon2id. */
const CODE_BYTES = 10;
const CODE_LENGTH = (8 * CODE_BYTES) / 5;
const ARGON2 = { memoryKiB: 65_536, iterations: 3, parallelism: 1 };
const AT = { version: 3, expiry: 4, salt: 8, sealed: 8 + SALT_BYTES };
const MAX_LINK_LENGTH = 2 * MAX_PROVIDERS_FILE_BYTES;

type Workers = Pick<Platform, 'startWorker'>;

export interface Pairing {
  /** The secret part is in the fragment, which a browser sends to no server. */
  url: string;
  /** In groups of four. */
  code: string;
  expires: number;
}

/** What the other device gets. */
export interface Paired {
  kit: ProvidersFile;
  /** With it, the "strew serve" that serves the app lends the providers which a page cannot reach. */
  hostToken?: string | undefined;
}

const Contents = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ kit: v.looseObject({}), hostToken: v.optional(v.pipe(v.string(), v.regex(/^\S+$/))) }),
);

/** `app` is where the other device finds the web app. */
export async function offerPairing(
  platform: Workers,
  paired: Paired,
  app: string,
): Promise<Pairing> {
  const code = base32.encode(randomBytes(CODE_BYTES));
  const seconds = Math.floor(Date.now() / 1000) + 60 * PAIRING_MINUTES;
  const expiry = new Uint8Array(4);
  new DataView(expiry.buffer).setUint32(0, seconds);
  const salt = randomBytes(SALT_BYTES);
  const head = concatBytes(Uint8Array.of(VERSION), expiry, salt);
  const plain = await deflate(utf8(JSON.stringify(paired)));
  const body = concatBytes(head, await seal(await keyOf(platform, code, salt), head, plain));
  // Capitals and digits take a third less room in a QR code than other text.
  const url = app + MARKER + base32.encode(concatBytes(await checksumOf(body), body));
  return { url, code: code.replace(/(.{4})(?!$)/g, '$1-'), expires: 1000 * seconds };
}

/** Throws if no code could open this link: it is cut short, too new or too old. */
export async function checkPairingLink(url: string): Promise<void> {
  await readLink(url);
}

/** A wrong code is a 'passphrase' error. */
export async function acceptPairing(
  platform: Workers,
  url: string,
  typed: string,
): Promise<Paired> {
  const bytes = await readLink(url);
  const key = await keyOf(platform, tidyCode(typed), bytes.slice(AT.salt, AT.sealed));
  const plain = await unseal(key, bytes.slice(AT.version, AT.sealed), bytes.slice(AT.sealed));
  if (!plain) throw new StrewError('passphrase', 'That is not the code of this link.');
  const text = await inflate(plain, MAX_LINK_LENGTH).catch(() => undefined);
  const contents = v.safeParse(Contents, new TextDecoder().decode(text));
  if (!contents.success) throw incomplete();
  const { kit, hostToken } = contents.output;
  return { kit: parseProvidersFile(JSON.stringify(kit)), hostToken };
}

async function readLink(url: string): Promise<Bytes> {
  const bytes = decode(url.slice(url.indexOf(MARKER) + MARKER.length));
  const body = bytes.slice(AT.version);
  if (!equalBytes(await checksumOf(body), bytes.slice(0, AT.version))) throw incomplete();
  const [version = 0] = body;
  if (version > VERSION) throw newerFormat('The link', version);
  if (version !== VERSION || bytes.length <= AT.sealed) throw incomplete();
  if (Date.now() > 1000 * new DataView(bytes.buffer).getUint32(AT.expiry)) {
    throw new StrewError(
      'invalid',
      `A link lasts ${PAIRING_MINUTES} minutes, and this one has expired. Make a new one on the ` +
        'other device. If it is new, check the clocks of both.',
    );
  }
  return bytes;
}

/** A mail program may have broken the line, and a sentence may have ended right after it. */
function decode(text: string): Bytes {
  if (text.length > MAX_LINK_LENGTH) throw incomplete();
  const [digits = ''] = /^[0-9a-z]*/i.exec(text.replace(/\s|%20|%0[AD]/gi, '')) ?? [];
  try {
    return Uint8Array.from(base32.decode(digits));
  } catch {
    throw incomplete();
  }
}

/** Case, spaces and dashes do not count, and O, I and L are read as the digits that they look like. */
function tidyCode(typed: string): string {
  const code = typed.toUpperCase().replace(/[\s\p{Pd}]/gu, '');
  if (code.length === CODE_LENGTH) return code.replaceAll('O', '0').replace(/[IL]/g, '1');
  throw new StrewError(
    'passphrase',
    `The code has ${CODE_LENGTH} letters and digits, and this has ${code.length}.`,
  );
}

async function keyOf(platform: Workers, code: string, salt: Bytes): Promise<CryptoKey> {
  return (await KitSeal.create(platform, code, { salt: toHex(salt), ...ARGON2 })).key;
}

/** Tells a link that was cut short from a wrong code. */
async function checksumOf(body: Bytes): Promise<Bytes> {
  return (await sha256(body)).slice(0, AT.version);
}

function incomplete(): StrewError {
  return new StrewError('invalid', 'The link is incomplete. Scan it again, or copy all of it.');
}
