import type { ObjectName } from '../../format/names.ts';
import { STRIPE_ID_BYTES } from '../../format/pack.ts';
import { encodePlainPack } from '../../format/plain-pack.ts';
import { type Bytes, sha256, toHex, utf8 } from '../../util/bytes.ts';
import { addressOf, type ProviderConfig } from '../config.ts';

const CONTENT = utf8('Strew wrote this to test the provider. It is safe to delete.');

/**
 * A pack, because a stray one disturbs no vault and is collected as garbage. It is the same for one
 * address every time, so probes that cannot delete it leave only one behind.
 */
export async function testPackFor(
  config: ProviderConfig,
): Promise<{ name: ObjectName; bytes: Bytes }> {
  const seed = await sha256(utf8(addressOf(config)));
  const stripeId = toHex(seed.subarray(0, STRIPE_ID_BYTES));
  const { hash, bytes } = await encodePlainPack(stripeId, new Uint8Array(0), CONTENT);
  return { name: `packs/${hash}`, bytes };
}
