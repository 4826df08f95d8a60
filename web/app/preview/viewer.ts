import { useEffect, useState } from 'react';
import { formatBytes } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';

/** The file may well be sound, but it cannot be shown here, and trying again will not help. */
export class Unshowable extends Error {
  readonly title: string;

  constructor(title: string, advice = 'Download it, and open it with a program on your device.') {
    super(advice);
    this.title = title;
  }
}

/** `what` is a plural, such as "Images". */
export function checkSize({ size }: ReadableFile, mostBytes: number, what: string): void {
  if (size <= mostBytes) return;
  throw new Unshowable(
    'This file is too large to preview',
    `${what} are shown up to ${formatBytes(mostBytes)}, and this is ${formatBytes(size)}. Download it instead.`,
  );
}

export interface ViewerProps {
  file: ReadableFile;
  /** Its media type. */
  type: string;
  /** Replaces the viewer with the cause. It must not change between renders. */
  onError(error: unknown): void;
  onDownload(): void;
}

/** What `open` gives. Its signal aborts when the viewer goes, which must end all that it began. */
export function useOpened<Value>(
  open: (signal: AbortSignal) => Promise<Value>,
  onError: ViewerProps['onError'],
): Value | undefined {
  const [value, setValue] = useState<Value>();
  useEffect(() => {
    const closing = new AbortController();
    const { signal } = closing;
    open(signal).then(
      (opened) => signal.aborted || setValue(opened),
      (error) => signal.aborted || onError(error),
    );
    return () => closing.abort();
  }, [open, onError]);
  return value;
}

/** What scrolls around a viewer. */
export function stageOf(element: HTMLElement): HTMLElement {
  return element.closest('.preview-stage') as HTMLElement;
}
