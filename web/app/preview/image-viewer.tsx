import { type ReactNode, useCallback, useState } from 'react';
import { Loading } from './loading.tsx';
import { memoryUrl } from './memory-url.ts';
import { checkSize, Unshowable, useOpened, type ViewerProps } from './viewer.ts';

const MOST_BYTES = 100_000_000;
/** An SVG is parsed on the page's own thread. */
const MOST_SVG_BYTES = 10_000_000;

export function ImageViewer({ file, type, onError }: ViewerProps): ReactNode {
  const [isZoomed, setIsZoomed] = useState(false);
  const isSvg = type === 'image/svg+xml';
  const url = useOpened(
    useCallback(
      async (signal) => {
        checkSize(file, isSvg ? MOST_SVG_BYTES : MOST_BYTES, isSvg ? 'SVG images' : 'Images');
        return memoryUrl(file, type, signal);
      },
      [file, type, isSvg],
    ),
    onError,
  );
  if (!url) return <Loading />;
  return (
    <button
      type="button"
      className="preview-image"
      title={isZoomed ? 'Fit to the window' : 'Show at full size'}
      aria-pressed={isZoomed}
      onClick={() => setIsZoomed(!isZoomed)}
    >
      <img
        src={url}
        alt={file.name}
        decoding="async"
        draggable={false}
        onError={() => onError(new Unshowable('This browser cannot show this image'))}
      />
    </button>
  );
}
