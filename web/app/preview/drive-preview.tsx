import { type ReactNode, useMemo, useState } from 'react';
import type { FileEntry, ReadMode } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { useVault } from '../drive/use-vault.ts';
import type { Tree } from '../transfers/vault-download.ts';
import { useDownloads } from '../transfers/vault-downloads.ts';
import { Preview } from './preview.tsx';

interface Props {
  /** Those that it steps through, as they were when it opened. */
  files: readonly FileEntry[];
  /** Of the one to start with. */
  index: number;
  /** Where they lie, if not in the vault as it is now. */
  past?: Tree;
  onMove?(index: number): void;
  onClose(): void;
}

export function DrivePreview({ past, onMove, onClose, ...start }: Props): ReactNode {
  const vault = useVault();
  const tree = past ?? vault;
  const downloads = useDownloads();
  // The list is read again at every change to the vault, which must not restart a film.
  const [files] = useState(start.files);
  const [index, setIndex] = useState(start.index);
  const entry = files[index];
  const readable = useMemo(
    () => files.map((it) => readableOf(tree, it, downloads.readMode.get)),
    [tree, files, downloads],
  );
  const file = readable[index];
  if (!entry || !file) return null;
  const moveTo = (next: number): (() => void) | undefined =>
    files[next] &&
    (() => {
      setIndex(next);
      onMove?.(next);
    });
  return (
    <Preview
      file={file}
      place={{ index, count: files.length }}
      previous={readable[index - 1]}
      next={readable[index + 1]}
      onPrevious={moveTo(index - 1)}
      onNext={moveTo(index + 1)}
      onDownload={() => downloads.start([entry], tree)}
      onClose={onClose}
    />
  );
}

function readableOf(tree: Tree, entry: FileEntry, readMode: () => ReadMode): ReadableFile {
  const { name, size, link } = entry;
  return {
    name,
    size,
    link,
    read: (range, signal) => tree.read(entry, { range, signal, mode: readMode() }),
  };
}
