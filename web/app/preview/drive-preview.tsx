import { type ReactNode, useMemo, useState } from 'react';
import type { FileEntry } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import type { Drive } from '../drive/vault-watch.ts';
import { Preview } from './preview.tsx';

interface Props {
  drive: Drive;
  /** Those that it steps through, as they were when it opened. */
  files: readonly FileEntry[];
  /** Of the one to start with. */
  index: number;
  onMove(index: number): void;
  onClose(): void;
}

export function DrivePreview({ drive, onMove, onClose, ...start }: Props): ReactNode {
  // The list is read again at every change to the vault, which must not restart a film.
  const [files] = useState(start.files);
  const [index, setIndex] = useState(start.index);
  const entry = files[index];
  const file = useMemo(() => entry && readableOf(drive, entry), [drive, entry]);
  if (!entry || !file) return null;
  const moveTo = (next: number): (() => void) | undefined =>
    files[next] &&
    (() => {
      setIndex(next);
      onMove(next);
    });
  return (
    <Preview
      file={file}
      place={{ index, count: files.length }}
      onPrevious={moveTo(index - 1)}
      onNext={moveTo(index + 1)}
      onDownload={() => drive.download(entry)}
      onClose={onClose}
    />
  );
}

function readableOf({ vault, readMode }: Drive, entry: FileEntry): ReadableFile {
  const { name, size } = entry;
  return {
    name,
    size,
    read: (range, signal) => vault.read(entry, { range, signal, mode: readMode.get() }),
  };
}
