import { type ReactNode, useCallback } from 'react';
import { formatBytes } from '../../engine/index.ts';
import { type ReadableFile, readBytes } from '../../platform/readable-file.ts';
import { Notice } from '../parts/notice.tsx';
import { decodeText } from './decode-text.ts';
import { Loading } from './loading.tsx';
import { Unshowable, useOpened, type ViewerProps } from './viewer.ts';

/** Laying out more would hold the page up. */
const MOST_BYTES = 500_000;

export function TextViewer({ file, onError }: ViewerProps): ReactNode {
  const text = useOpened(
    useCallback((signal) => readText(file, signal), [file]),
    onError,
  );
  if (text === undefined) return <Loading />;
  return (
    <div className="preview-text">
      {file.size > MOST_BYTES && (
        <Notice tone="info" title={`This is the first ${formatBytes(MOST_BYTES)}`}>
          <p>Download the file to read all {formatBytes(file.size)}.</p>
        </Notice>
      )}
      <pre>{text}</pre>
    </div>
  );
}

async function readText(file: ReadableFile, signal: AbortSignal): Promise<string> {
  const bytes = await readBytes(file, { offset: 0, length: MOST_BYTES }, signal);
  const text = decodeText(bytes, bytes.length === file.size);
  if (text === undefined) throw new Unshowable('There is no preview for this kind of file');
  return text;
}
