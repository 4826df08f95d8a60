import './preview.css';
import { CircleAlert, Download, EyeOff, File, FileSymlink, RotateCw } from 'lucide-react';
import { type ComponentType, lazy, type ReactNode, Suspense, useCallback, useState } from 'react';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { Name } from '../files/name.tsx';
import { Cause } from '../parts/cause.tsx';
import { CrashGuard } from '../parts/crash-guard.tsx';
import { ImageViewer } from './image-viewer.tsx';
import { formatOf, type Kind } from './kinds.ts';
import { Loading } from './loading.tsx';
import { MediaViewer } from './media-viewer.tsx';
import { Message } from './message.tsx';
import { TextViewer } from './text-viewer.tsx';
import { Unshowable, type ViewerProps } from './viewer.ts';

const VIEWERS: Record<Kind, ComponentType<ViewerProps>> = {
  image: ImageViewer,
  text: TextViewer,
  audio: MediaViewer,
  video: MediaViewer,
  pdf: lazy(async () => ({ default: (await import('./pdf-viewer.tsx')).PdfViewer })),
};

export interface StageProps {
  /** Another object starts the preview afresh. */
  file: ReadableFile;
  onDownload(): void;
}

/** The file itself, or why it cannot be shown. It stays, with the focus, from one file to the next. */
export function Stage({ file, onDownload }: StageProps): ReactNode {
  const [shown, setShown] = useState({ file, key: 0 });
  if (shown.file !== file) setShown({ file, key: shown.key + 1 });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section className="preview-stage" aria-label="Preview" tabIndex={0}>
      <CrashGuard key={shown.key}>
        <Suspense fallback={<Loading />}>
          <Content file={shown.file} onDownload={onDownload} />
        </Suspense>
      </CrashGuard>
    </section>
  );
}

function Content({ file, onDownload }: StageProps): ReactNode {
  const [failure, setFailure] = useState<{ error: unknown }>();
  // The first is the cause. A player goes on to complain of the bytes that it did not get.
  const onError = useCallback((error: unknown) => setFailure((first) => first ?? { error }), []);
  if (file.link !== undefined) {
    return (
      <Message icon={FileSymlink} title="This is a symbolic link">
        <p>
          It leads to <Name of={file.link} />
        </p>
      </Message>
    );
  }
  if (file.size === 0) return <Message icon={File} title="This file is empty" />;
  if (!failure) {
    const { kind, type } = formatOf(file.name);
    const Viewer = VIEWERS[kind];
    return <Viewer file={file} type={type} onError={onError} onDownload={onDownload} />;
  }
  const { error } = failure;
  if (error instanceof Unshowable) {
    return (
      <Message icon={EyeOff} title={error.title}>
        <p>{error.message}</p>
        <button type="button" className="button primary" onClick={onDownload}>
          <Download size={16} />
          Download this file
        </button>
      </Message>
    );
  }
  return (
    <Message icon={CircleAlert} title="The file could not be read">
      <Cause error={error} />
      <button type="button" className="button" onClick={() => setFailure(undefined)}>
        <RotateCw size={16} />
        Try again
      </button>
    </Message>
  );
}
