import './storage.css';
import { type ReactNode, useCallback } from 'react';
import { schemeById, type Usage, type ZoneInfo } from '../../engine/index.ts';
import type { CostInputs } from '../../lab/cost/inputs.ts';
import { useFromVault, useUsage, useVault } from '../drive/use-vault.ts';
import { FreeSpace } from '../health/free-space.tsx';
import { useLocalNodes } from '../providers/local-nodes.ts';
import { CostCard } from './cost-card.tsx';
import { SizesCard } from './sizes-card.tsx';
import { SpaceCard } from './space-card.tsx';
import { ZoneCard } from './zone-card.tsx';

export function StoragePage(): ReactNode {
  const vault = useVault();
  const nodes = useLocalNodes();
  const loadSpaces = useCallback(async () => (await nodes?.measureSpace()) ?? [], [nodes]);
  const loadZone = useCallback(() => vault.zones.current(), [vault]);
  const usage = useUsage();
  const spaces = useFromVault(loadSpaces);
  const zone = useFromVault(loadZone);
  return (
    <div className="storage">
      <h1 className="page-title">Storage</h1>
      <div className="storage-columns">
        <SpaceCard usage={usage} />
        <FreeSpace space={usage.value?.space} />
        <SizesCard usage={usage} spaces={nodes && spaces} />
        <ZoneCard zone={zone} />
      </div>
      <CostCard ofVault={{ ...layoutOf(zone.value), ...ratioOf(usage.value) }} />
    </div>
  );
}

function layoutOf(zone: ZoneInfo | undefined): Partial<CostInputs> {
  if (!zone) return {};
  return { providers: zone.k + zone.r, r: zone.r, chunkKiB: zone.chunking.averageBytes / 1024 };
}

/** Of the vault's own deduplication. What nodes find beyond that is not known to it. */
function ratioOf(usage: Usage | undefined): Partial<CostInputs> {
  const chunked = usage?.schemes.find(
    ({ scheme }) => schemeById(scheme).deduplication === 'chunks',
  );
  if (!chunked?.transferredBytes) return {};
  const ratio = chunked.logicalShareBytes / chunked.transferredBytes;
  return { ratio: Math.max(1, Number(ratio.toPrecision(3))) };
}
