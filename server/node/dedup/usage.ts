import { getOrAdd } from '../../../web/engine/util/index.ts';
import type { ContainerUse } from './span-index.ts';

/** One tenant's part in the containers' spans. Only the node's operator may learn it. */
interface TenantUsage {
  tenant: string;
  /** Every reference counted. */
  referencedBytes: number;
  /** Each span counted once, and divided evenly among the tenants that refer to it. */
  apportionedBytes: number;
  /** Of spans that no other tenant refers to. */
  soleBytes: number;
}

export interface DedupUsage {
  tenants: TenantUsage[];
  /** Of spans that wait for compaction. */
  unreferencedBytes: number;
}

export async function sumUsage(uses: AsyncIterable<ContainerUse>): Promise<DedupUsage> {
  const tenants = new Map<string, TenantUsage>();
  let unreferencedBytes = 0;
  for await (const { lengths, references } of uses) {
    const users = [...references].map(([tenant, counts]) => {
      const none = () => ({ tenant, referencedBytes: 0, apportionedBytes: 0, soleBytes: 0 });
      return { counts, usage: getOrAdd(tenants, tenant, none) };
    });
    lengths.forEach((length, slot) => {
      const holders = users.filter(({ counts }) => counts[slot]);
      if (holders.length === 0) unreferencedBytes += length;
      for (const { counts, usage } of holders) {
        usage.referencedBytes += length * (counts[slot] ?? 0);
        usage.apportionedBytes += length / holders.length;
        if (holders.length === 1) usage.soleBytes += length;
      }
    });
  }
  for (const usage of tenants.values()) usage.apportionedBytes = Math.round(usage.apportionedBytes);
  return { tenants: [...tenants.values()], unreferencedBytes };
}
