import type { ReactNode } from 'react';
import { formatBytes, schemeById, type Usage } from '../../engine/index.ts';
import type { NodeSpace } from '../../platform/try-out.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import type { Current } from '../state/use-current.ts';
import { formatPercent } from './money.ts';
import { SizeDetails } from './size-details.tsx';

interface Props {
  usage: Current<Usage>;
  /** Only for the operator of the nodes, which the user is in try-out mode. */
  spaces: Current<NodeSpace[]> | undefined;
}

interface Size {
  name: string;
  /** Undefined when it is not known. */
  bytes: number | undefined;
  meaning: ReactNode;
}

/** CDStore's four sizes. */
export function SizesCard({ usage, spaces }: Props): ReactNode {
  const error = spaces?.error;
  return (
    <section className="card storage-card" aria-label="Sizes">
      <div className="storage-heading">
        <div>
          <h2>From your files to the disks</h2>
          <p role="status">
            {usage.value ? describeSavings(usage.value) : usage.error === undefined && 'Adding up…'}
          </p>
        </div>
      </div>
      <FailureNotice title="Not every size could be read" error={error} />
      {usage.value && <Bars sizes={sizesOf(usage.value, spaces)} />}
      {usage.value && usage.value.heldBytes > 0 && (
        <SizeDetails usage={usage.value} spaces={spaces?.value} />
      )}
    </section>
  );
}

function describeSavings({
  logicalBytes,
  logicalShareBytes,
  transferredBytes,
  schemes,
}: Usage): string {
  if (logicalBytes === 0) return 'There are no files yet.';
  const saved = logicalShareBytes - transferredBytes;
  if (saved > 0) {
    const share = formatPercent(saved / logicalShareBytes);
    return `Deduplication and compression have saved sending ${formatBytes(saved)}, which is ${share}.`;
  }
  if (schemes.some(({ scheme }) => schemeById(scheme).deduplication === 'blocks')) {
    return 'Lamassu sends every block. Storage that deduplicates then keeps equal ones once.';
  }
  return 'Everything has had to be sent so far.';
}

function sizesOf(usage: Usage, spaces: Props['spaces']): Size[] {
  return [
    {
      name: 'Logical data',
      bytes: usage.logicalBytes,
      meaning: 'Your files, with their earlier versions and the trash.',
    },
    {
      name: 'Logical shares',
      bytes: usage.logicalShareBytes,
      meaning: 'What their shares would take if nothing were deduplicated or compressed.',
    },
    {
      name: 'Transferred',
      bytes: usage.transferredBytes,
      meaning: 'The shares that had to be sent for them: each chunk once, and compressed.',
    },
    {
      name: 'Physical',
      bytes: spaces?.value?.reduce((sum, { packs }) => sum + packs.physicalBytes, 0),
      meaning: spaces ? (
        'The packs on the disks of your nodes, which keep repeats once for all their tenants. It includes space that is not yet freed, and leaves out the catalog.'
      ) : (
        <>
          Only a node’s operator can see this, as it shows what tenants have in common. Run{' '}
          <code>strew provider usage --data DIR</code> on the node.
        </>
      ),
    },
  ];
}

function Bars({ sizes }: { sizes: Size[] }): ReactNode {
  const most = Math.max(1, ...sizes.map(({ bytes }) => bytes ?? 0));
  return (
    <ul className="bars">
      {sizes.map(({ name, bytes, meaning }) => (
        <li key={name}>
          <strong>{name}</strong>
          <strong>{bytes === undefined ? '–' : formatBytes(bytes)}</strong>
          <span className="bar" aria-hidden="true">
            <i style={{ width: `${(100 * (bytes ?? 0)) / most}%` }} />
          </span>
          <small>{meaning}</small>
        </li>
      ))}
    </ul>
  );
}
