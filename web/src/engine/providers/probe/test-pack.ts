import { hashOf, type ObjectName } from '../../format/names.ts';
import { encodePackHead, STRIPE_ID_BYTES } from '../../format/pack.ts';
import { type Bytes, concatBytes, sha256, toHex, utf8 } from '../../util/bytes.ts';
import { addressOf, type ProviderConfig } from '../config.ts';

/** The code of `rs`, whose pieces are plain. */
const SCHEME_CODE = 128;
const CONTENT = utf8('Strew wrote this to test the provider. It is safe to delete.');

/**
 * A pack, because a stray one disturbs no vault and is collected as garbage. It is the same for one
 * address every time, so probes that cannot delete it leave only one behind.
 */
export async function testPackFor(
  config: ProviderConfig,
): Promise<{ name: ObjectName; bytes: Bytes }> {
  const seed = await sha256(utf8(addressOf(config)));
  const head = encodePackHead({
    schemeCode: SCHEME_CODE,
    k: 1,
    r: 0,
    z: 0,
    index: 0,
    stripeId: toHex(seed.subarray(0, STRIPE_ID_BYTES)),
    extra: new Uint8Array(0),
    spans: [{ length: CONTENT.length, sha256: await sha256(CONTENT) }],
  });
  return { name: `packs/${await hashOf(head)}`, bytes: concatBytes(head, CONTENT) };
}
