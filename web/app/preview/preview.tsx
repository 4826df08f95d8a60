// The entry to previews. The rest of this folder is loaded when one is first shown.

import { lazy, type ReactNode, Suspense } from 'react';
import type { PreviewProps } from './preview-dialog.tsx';
import type { StageProps } from './stage.tsx';

const PreviewDialog = lazy(async () => ({
  default: (await import('./preview-dialog.tsx')).PreviewDialog,
}));
const Stage = lazy(async () => ({ default: (await import('./stage.tsx')).Stage }));

/** Over the whole page, with previous and next. */
export function Preview(props: PreviewProps): ReactNode {
  return (
    <Suspense>
      <PreviewDialog {...props} />
    </Suspense>
  );
}

/** As a part of the page. */
export function InlinePreview(props: StageProps): ReactNode {
  return (
    <Suspense>
      <div className="preview-inline">
        <Stage {...props} />
      </div>
    </Suspense>
  );
}
