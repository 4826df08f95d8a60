import type { ReactNode } from 'react';
import { describeChunking, formatLayout, schemeById } from '../../engine/index.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { Notice } from '../parts/notice.tsx';
import { useStore } from '../state/store.ts';

export function NextUploadNotice({ drive }: { drive: Drive }): ReactNode {
  const coding = useStore(drive.nextCoding);
  if (!coding) return null;
  return (
    <Notice
      tone="info"
      title={`Next upload only: ${schemeById(coding.scheme).title}`}
      dismiss={{
        label: 'Keep the vault’s protection',
        onClick: () => drive.nextCoding.set(undefined),
      }}
    >
      <p>
        With {formatLayout(coding)}
        {coding.chunking && ` (chunks: ${describeChunking(coding.chunking)})`}. After that, the
        vault’s own protection applies again.
      </p>
    </Notice>
  );
}
