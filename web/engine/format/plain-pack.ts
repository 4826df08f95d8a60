import { type Bytes, concatBytes, sha256 } from '../util/index.ts';
import { hashOf } from './names.ts';
import { encodePackHead } from './pack.ts';

/** The code of `rs`, whose one piece at k = 1 is the data itself. */
const SCHEME_CODE = 128;

/** Any bytes as a pack of one span, which a node checks like any other. */
export async function encodePlainPack(
  stripeId: string,
  extra: Bytes,
  span: Bytes,
): Promise<{ hash: string; bytes: Bytes }> {
  const head = encodePackHead({
    schemeCode: SCHEME_CODE,
    k: 1,
    r: 0,
    z: 0,
    index: 0,
    stripeId,
    extra,
    spans: [{ length: span.length, sha256: await sha256(span) }],
  });
  return { hash: await hashOf(head), bytes: concatBytes(head, span) };
}
