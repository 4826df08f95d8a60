import { LINK_ID_BYTES, linkObjectName, type ObjectName } from '../format/names.ts';
import { encodePlainPack } from '../format/plain-pack.ts';
import { type Bytes, utf8 } from '../util/bytes.ts';

const BEACON_LINK = '00'.repeat(LINK_ID_BYTES);
const BEACON_TEXT = 'Strew reads this to learn whether links are served here.';

export interface PlainPack {
  hash: string;
  name: ObjectName;
  bytes: Bytes;
}

/** Every link object has a pack's layout, so that a node checks them all in one way. */
export async function plainPack(link: string, extra: Bytes, span: Bytes): Promise<PlainPack> {
  const { hash, bytes } = await encodePlainPack(link, extra, span);
  return { hash, name: linkObjectName(link, hash), bytes };
}

/**
 * Stays in a bucket for good. A bucket refuses a stranger in the same way whether it is private or
 * the object is gone, and this tells the two apart.
 */
export function beacon(): Promise<PlainPack> {
  return plainPack(BEACON_LINK, new Uint8Array(0), utf8(BEACON_TEXT));
}
