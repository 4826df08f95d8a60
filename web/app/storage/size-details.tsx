import type { ReactNode } from 'react';
import type { Usage } from '../../engine/index.ts';
import { describeHeldBytes, formatBytes } from '../../engine/index.ts';
import type { NodeSpace } from '../../platform/try-out.ts';
import { withoutAddresses } from '../words.ts';
import { Figures } from './figures.tsx';

interface Props {
  usage: Usage;
  spaces: NodeSpace[] | undefined;
}

export function SizeDetails({ usage, spaces }: Props): ReactNode {
  return (
    <details>
      <summary>By scheme and by provider</summary>
      <Figures
        label="Sizes by scheme"
        columns={['Scheme', 'Logical data', 'Logical shares', 'Transferred']}
        rows={usage.schemes.map((it) => [
          it.scheme,
          ...[it.logicalBytes, it.logicalShareBytes, it.transferredBytes].map(formatBytes),
        ])}
      />
      <Figures
        label="Sizes by provider"
        columns={['Provider', 'Packs sent for this vault']}
        rows={usage.providers.map((it) => [withoutAddresses(it.label), formatBytes(it.heldBytes)])}
      />
      <small>{describeHeldBytes(usage)}</small>
      {spaces && (
        <Figures
          label="Sizes by node"
          columns={['Node, for all tenants', 'Received', 'Physical']}
          rows={spaces.map(({ name, packs }) => [
            name,
            ...[packs.receivedBytes, packs.physicalBytes].map(formatBytes),
          ])}
        />
      )}
    </details>
  );
}
