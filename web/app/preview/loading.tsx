import { LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';

export function Loading(): ReactNode {
  return (
    <p className="preview-loading" role="status">
      <LoaderCircle size={20} />
      Loading the preview…
    </p>
  );
}
