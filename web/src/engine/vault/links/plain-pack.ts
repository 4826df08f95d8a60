import { hashOf, LINK_ID_BYTES, linkObjectName, type ObjectName } from '../../format/names.ts';
import { encodePackHead } from '../../format/pack.ts';
import { type Bytes, concatBytes, sha256, utf8 } from '../../util/bytes.ts';

/** The code of `rs`, whose one piece at k = 1 is the data itself. */
const SCHEME_CODE = 128;
const BEACON_LINK = '00'.repeat(LINK_ID_BYTES);
const BEACON_TEXT = 'Strew reads this to learn whether links are served here.';

export interface PlainPack {
  hash: string;
  name: ObjectName;
  bytes: Bytes;
}

/** Every link object has a pack's layout, so that a node checks them all in one way. */
export async function plainPack(link: string, extra: Bytes, span: Bytes): Promise<PlainPack> {
  const head = encodePackHead({
    schemeCode: SCHEME_CODE,
    k: 1,
    r: 0,
    z: 0,
    index: 0,
    stripeId: link,
    extra,
    spans: [{ length: span.length, sha256: await sha256(span) }],
  });
  const hash = await hashOf(head);
  return { hash, name: linkObjectName(link, hash), bytes: concatBytes(head, span) };
}

/**
 * Stays in a bucket for good. A bucket refuses a stranger in the same way whether it is private or
 * the object is gone, and this tells the two apart.
 */
export function beacon(): Promise<PlainPack> {
  return plainPack(BEACON_LINK, new Uint8Array(0), utf8(BEACON_TEXT));
}
