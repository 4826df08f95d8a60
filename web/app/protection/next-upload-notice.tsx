import type { ReactNode } from 'react';
import { describeChunking, formatLayout, schemeById } from '../../engine/index.ts';
import { Notice } from '../parts/notice.tsx';
import { useStore } from '../state/store.ts';
import { useUploads } from '../transfers/uploads.ts';

export function NextUploadNotice(): ReactNode {
  const { nextCoding } = useUploads();
  const coding = useStore(nextCoding);
  if (!coding) return null;
  return (
    <Notice
      tone="info"
      title={`Next upload only: ${schemeById(coding.scheme).title}`}
      dismiss={{
        label: 'Keep the vault’s protection',
        onClick: () => nextCoding.set(undefined),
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
