import { CloudUpload, FolderX, Images, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { EmptyList } from '../list/placeholders.tsx';
import { linkToFolder, linkToHistory } from '../state/address.ts';
import { quoted } from '../words.ts';
import type { Listing } from './use-listing.ts';
import { chooseViewMode } from './view-mode.ts';

export function EmptyListing({ listing }: { listing: Listing }): ReactNode {
  if (listing.isTimeline && !listing.isGone) {
    return (
      <EmptyList icon={Images} title="No pictures or films here" takesDrops>
        <p>The timeline shows only those, by the date that they were taken.</p>
        <button type="button" className="button" onClick={() => chooseViewMode('list')}>
          Show all files
        </button>
      </EmptyList>
    );
  }
  if (listing.query) {
    return (
      <EmptyList icon={SearchX} title={`Nothing matches ${quoted(listing.query)}`}>
        <p>The search looks at the names in every folder, but not in the trash or inside files.</p>
      </EmptyList>
    );
  }
  if (listing.isGone) {
    return (
      <EmptyList icon={FolderX} title="There is no such folder">
        <p>It may have been renamed, moved or put in the trash.</p>
        <a className="button" href={linkToFolder('')}>
          Go to the top folder
        </a>
        <a className="button" href={linkToHistory(listing.folder)}>
          See its history
        </a>
      </EmptyList>
    );
  }
  if (listing.folder) {
    return (
      <EmptyList icon={CloudUpload} title="This folder is empty" takesDrops>
        <p>Upload files, or drop or paste them anywhere on the page.</p>
      </EmptyList>
    );
  }
  return (
    <EmptyList icon={CloudUpload} title="Drop files or folders here" takesDrops>
      <p>
        They are split into shares in this browser, and each provider gets only its own. None can
        read your files, and some may vanish.
      </p>
    </EmptyList>
  );
}
