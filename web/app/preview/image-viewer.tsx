import { type ReactNode, useCallback } from 'react';
import { Loading } from './loading.tsx';
import { holdPicture, undecodable } from './pictures.ts';
import { useOpened, type ViewerProps } from './viewer.ts';
import { Zoomable } from './zoomable.tsx';

export function ImageViewer({ file, type, onError }: ViewerProps): ReactNode {
  const image = useOpened(
    useCallback((signal) => holdPicture(file, signal), [file]),
    onError,
  );
  if (!image) return <Loading />;
  return <Zoomable url={image.src} name={file.name} onError={() => onError(undecodable(type))} />;
}
