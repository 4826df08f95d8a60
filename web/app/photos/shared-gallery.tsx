import type { ReactNode } from 'react';
import type { SharedEntry, SharedFile, SharedFiles } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { Gallery } from './gallery.tsx';
import { photoKindOf } from './kinds.ts';
import { ThumbnailLoader, type ThumbnailSource } from './thumbnail-loader.ts';
import { ThumbnailMaker } from './thumbnail-maker.ts';

interface Props {
  shared: SharedFiles;
  entries: readonly SharedEntry[];
  readable(file: SharedFile): ReadableFile;
  onOpen(entry: SharedEntry): void;
}

const sources = new WeakMap<SharedFiles, ThumbnailSource<SharedEntry>>();

/** One folder of a share link, as tiles. */
export function SharedGallery({ shared, entries, readable, onOpen }: Props): ReactNode {
  const thumbnails = sources.get(shared) ?? sourceFor(shared, readable);
  sources.set(shared, thumbnails);
  return (
    <div className="shared-gallery">
      <Gallery
        label="Gallery"
        items={entries}
        thumbnails={thumbnails}
        secondsOf={(entry) => (entry.type === 'file' ? entry.thumbnail?.seconds : undefined)}
        onOpen={onOpen}
      />
    </div>
  );
}

/** Those that the link lacks are made from the files themselves. */
function sourceFor(shared: SharedFiles, readable: Props['readable']): ThumbnailSource<SharedEntry> {
  const loader = new ThumbnailLoader<SharedFile>(
    ({ path }) => path,
    (files) => shared.readThumbnails(files),
  );
  const maker = new ThumbnailMaker();
  return {
    expect: (entries) =>
      loader.expect(entries.flatMap((it) => (it.type === 'file' && it.thumbnail ? it : []))),
    async get(entry, signal) {
      if (entry.type !== 'file' || !photoKindOf(entry)) return undefined;
      if (entry.thumbnail) return loader.get(entry, signal);
      const bytes = loader.peek(entry) ?? (await maker.make(readable(entry), signal)).bytes;
      loader.keep(entry, bytes);
      return bytes.length > 0 ? bytes : undefined;
    },
  };
}
