import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { type BlockPrimitives, DataBlocks, KEY_BYTES, WEB_PRIMITIVES } from '../schemes/index.ts';
import { type Bytes, equalBytes, fromHex, toHex, utf8 } from '../util/index.ts';
import { KEY_ID_BYTES } from './format.ts';

const FORMAT = 'strew mirror keys';
const VERSION = 1;

export interface MirrorKeys {
  /** Mirrors under one inner key deduplicate against each other. */
  inner: Bytes;
  /** It takes this one to read a mirror. */
  outer: Bytes;
}

/** A file that shares the inner key with a team has no outer key. */
export type KeyFile = Pick<MirrorKeys, 'inner'> & Partial<MirrorKeys>;

export interface OuterKey {
  key: Bytes;
  id: Bytes;
}

/** Imported keys, which any number of mirrors can share. */
export interface Keyring {
  blocks: DataBlocks;
  innerId: Bytes;
  /** Writing uses the first, and reading any: halfway through a change of key, a mirror needs two. */
  outer: [OuterKey, ...OuterKey[]];
}

export async function keyringOf(
  [first, ...others]: readonly [MirrorKeys, ...MirrorKeys[]],
  primitives?: BlockPrimitives,
): Promise<Keyring> {
  if (others.some(({ inner }) => !equalBytes(inner, first.inner))) {
    throw new StrewError('invalid', 'The key files have different inner keys.');
  }
  const outerOf = async ({ outer }: MirrorKeys) => ({ key: outer, id: await idOf(outer) });
  return {
    blocks: await DataBlocks.under(first.inner, primitives),
    innerId: await idOf(first.inner),
    outer: [await outerOf(first), ...(await Promise.all(others.map(outerOf)))],
  };
}

/** A key's id lets a reader tell a wrong key from damage. */
async function idOf(key: Bytes): Promise<Bytes> {
  const hmac = await WEB_PRIMITIVES.hmacSha256(key);
  return (await hmac(utf8('strew key id'))).slice(0, KEY_ID_BYTES);
}

export function formatKeyFile({ inner, outer }: KeyFile): string {
  const file = {
    format: FORMAT,
    version: VERSION,
    inner: toHex(inner),
    outer: outer && toHex(outer),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

const key = v.pipe(v.string(), v.regex(/^[\da-f]*$/i), v.length(2 * KEY_BYTES));
const envelope = v.looseObject({ format: v.literal(FORMAT), version: v.number() });
const content = v.object({ version: v.literal(VERSION), inner: key, outer: v.optional(key) });

/** No error quotes the text, which may hold keys. */
export function parseKeyFile(text: string): KeyFile {
  const json = parseJson(text);
  if (!v.is(envelope, json)) {
    throw new StrewError('invalid', 'It is not a key file. "strew mirror keygen" makes one.');
  }
  if (json.version > VERSION) throw newerFormat('The key file', json.version);
  if (!v.is(content, json)) {
    throw new StrewError('invalid', 'The key file is damaged: a key is 64 hexadecimal digits.');
  }
  return { inner: fromHex(json.inner), ...(json.outer && { outer: fromHex(json.outer) }) };
}

function parseJson(text: string): unknown {
  try {
    // Trimming also drops a byte-order mark.
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}
