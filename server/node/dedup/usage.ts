import { getOrAdd } from '../../../web/engine/util/lists.ts';
import type { ContainerUse } from './span-index.ts';

/** One tenant's part in the containers' spans. Only the node's operator may learn it. */
interface TenantShare {
  tenant: string;
  /** Every reference counted. */
  referencedBytes: number;
  /** Each span counted once, and divided evenly among the tenants that refer to it. */
  apportionedBytes: number;
  /** Of spans that no other tenant refers to. */
  soleBytes: number;
}

export interface Shares {
  tenants: TenantShare[];
  /** Of spans that wait for compaction. */
  unreferencedBytes: number;
}

export async function sumShares(uses: AsyncIterable<ContainerUse>): Promise<Shares> {
  const shares = new Map<string, TenantShare>();
  let unreferencedBytes = 0;
  for await (const { lengths, references } of uses) {
    const users = [...references].map(([tenant, counts]) => {
      const none = () => ({ tenant, referencedBytes: 0, apportionedBytes: 0, soleBytes: 0 });
      return { counts, share: getOrAdd(shares, tenant, none) };
    });
    lengths.forEach((length, slot) => {
      const holders = users.filter(({ counts }) => counts[slot]);
      if (holders.length === 0) unreferencedBytes += length;
      for (const { counts, share } of holders) {
        share.referencedBytes += length * (counts[slot] ?? 0);
        share.apportionedBytes += length / holders.length;
        if (holders.length === 1) share.soleBytes += length;
      }
    });
  }
  for (const share of shares.values()) share.apportionedBytes = Math.round(share.apportionedBytes);
  return { tenants: [...shares.values()], unreferencedBytes };
}
