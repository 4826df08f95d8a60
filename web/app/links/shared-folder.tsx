import { ChevronRight, Download, LayoutGrid, List } from 'lucide-react';
import { Fragment, lazy, type ReactNode, Suspense, useMemo, useRef, useState } from 'react';
import type { SharedEntry, SharedFile, SharedFiles } from '../../engine/index.ts';
import { formatBytes, legibleName } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { EntryIcon } from '../files/entry-icon.tsx';
import { Name } from '../files/name.tsx';
import { compareNames } from '../list/order.ts';
import { windowOf } from '../list/row-window.ts';
import { usePageViewport } from '../list/use-viewport.ts';
import { IconButton } from '../parts/icon-button.tsx';
import { photoKindOf } from '../photos/kinds.ts';
import { Preview } from '../preview/preview.tsx';
import { formatTime } from '../words.ts';
import { useSharedPlace } from './use-shared-place.ts';
import type { Visit } from './visit.ts';

const SharedGallery = lazy(async () => ({
  default: (await import('../photos/shared-gallery.tsx')).SharedGallery,
}));

export function SharedFolderView({
  visit,
  shared,
}: {
  visit: Visit;
  shared: SharedFiles;
}): ReactNode {
  const { folder, previewed, goTo, stepTo, closePreview } = useSharedPlace(shared);
  const entries = useMemo(() => shared.list(folder).toSorted(foldersFirst), [shared, folder]);
  const files = useMemo(() => entries.filter((entry) => entry.type === 'file'), [entries]);
  const [wantsGallery, setWantsGallery] = useState<boolean>();
  const photos = useMemo(() => files.filter(photoKindOf).length, [files]);
  const isGallery = photos > 0 && (wantsGallery ?? 2 * photos > files.length);
  const readable = (entry: SharedFile): ReadableFile => visit.readable(shared, entry);
  const place = useRef<HTMLElement>(null);
  const index = files.findIndex(({ path }) => path === previewed);
  const [previous, file, next] = [-1, 0, 1].map((step) => files[index + step]);
  const open = (entry: SharedEntry): void => {
    goTo(entry.path);
    // The button that had the focus is about to go.
    if (entry.type === 'folder') place.current?.focus();
  };
  const download = (entry: SharedEntry): void =>
    entry.type === 'file' ? visit.downloadFile(shared, entry) : visit.downloadFolder(shared, entry);
  const names = folder === '' ? [] : folder.split('/');
  const trail = [shared.name, ...names].map((name, i) => ({
    name,
    path: names.slice(0, i).join('/'),
  }));
  return (
    <section className="card shared-folder" aria-label="Files">
      <nav ref={place} aria-label="Folder" tabIndex={-1}>
        {trail.map(({ name, path }) => (
          <Fragment key={path}>
            {path !== '' && <ChevronRight size={14} />}
            <button
              type="button"
              aria-current={path === folder && 'location'}
              onClick={() => goTo(path)}
            >
              <Name of={name} />
            </button>
          </Fragment>
        ))}
        {photos > 0 && (
          <IconButton
            icon={isGallery ? List : LayoutGrid}
            label={isGallery ? 'Show as a list' : 'Show as a gallery'}
            onClick={() => setWantsGallery(!isGallery)}
          />
        )}
      </nav>
      {entries.length === 0 ? (
        <p className="shared-empty">This folder is empty.</p>
      ) : isGallery ? (
        <Suspense key={folder}>
          <SharedGallery {...{ shared, entries, readable }} onOpen={open} />
        </Suspense>
      ) : (
        <Rows key={folder} entries={entries} onOpen={open} onDownload={download} />
      )}
      {file && (
        <Preview
          file={readable(file)}
          previous={previous && readable(previous)}
          next={next && readable(next)}
          place={{ index, count: files.length }}
          onPrevious={previous && (() => stepTo(previous.path))}
          onNext={next && (() => stepTo(next.path))}
          onDownload={() => download(file)}
          onClose={closePreview}
        />
      )}
    </section>
  );
}

interface RowsProps {
  entries: readonly SharedEntry[];
  onOpen(entry: SharedEntry): void;
  onDownload(entry: SharedEntry): void;
}

function Rows({ entries, onOpen, onDownload }: RowsProps): ReactNode {
  const list = useRef<HTMLUListElement>(null);
  const viewport = usePageViewport(list);
  const { first, end, pixelsAbove, pixelsBelow } = windowOf(entries.length, viewport);
  return (
    <ul ref={list} style={{ paddingTop: pixelsAbove, paddingBottom: pixelsBelow }}>
      {entries.slice(first, end).map((entry, offset) => {
        const index = first + offset;
        return (
          <li
            key={index}
            style={{ height: viewport.rowPixels }}
            aria-posinset={index + 1}
            aria-setsize={entries.length}
          >
            <button
              type="button"
              className="shared-name"
              title={legibleName(entry.name)}
              onClick={() => onOpen(entry)}
            >
              <EntryIcon entry={entry} />
              <Name of={entry.name} />
            </button>
            <small className="shared-time">{formatTime(entry.modified)}</small>
            <small className="shared-size">
              {entry.type === 'file' && formatBytes(entry.size)}
            </small>
            <IconButton
              icon={Download}
              label={`Download ${legibleName(entry.name)}`}
              onClick={() => onDownload(entry)}
            />
          </li>
        );
      })}
    </ul>
  );
}

function foldersFirst(a: SharedEntry, b: SharedEntry): number {
  return a.type === b.type ? compareNames(a.name, b.name) : a.type === 'folder' ? -1 : 1;
}
