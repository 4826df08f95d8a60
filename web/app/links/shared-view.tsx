import { Download, ShieldCheck } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { SharedFiles } from '../../engine/index.ts';
import { count, formatBytes } from '../../engine/index.ts';
import { EntryIcon } from '../files/entry-icon.tsx';
import { Name } from '../files/name.tsx';
import { InlinePreview } from '../preview/preview.tsx';
import { formatTime } from '../words.ts';
import { SharedFolderView } from './shared-folder.tsx';
import type { Visit } from './visit.ts';

export function SharedView({ visit, shared }: { visit: Visit; shared: SharedFiles }): ReactNode {
  const { type, name, created, expires, missing, providerCount } = shared;
  const files = useMemo(() => shared.entries.filter((entry) => entry.type === 'file'), [shared]);
  const only = type === 'file' ? files[0] : undefined;
  const facts = [
    !only && count(files.length, 'file'),
    formatBytes(files.reduce((sum, it) => sum + it.size, 0)),
    `shared ${formatTime(created)}`,
  ];
  const download = (): void =>
    only
      ? visit.downloadFile(shared, only)
      : visit.downloadFolder(shared, { name, path: '', modified: created });
  return (
    <div className="shared">
      <div className="shared-heading">
        <EntryIcon entry={shared} />
        <div>
          <h1>
            <Name of={name} />
          </h1>
          <p>{facts.filter(Boolean).join(' · ')}</p>
          {expires !== undefined && <p>Expires {formatTime(expires)}</p>}
        </div>
        <button type="button" className="button primary" onClick={download}>
          <Download size={16} />
          {only ? 'Download' : 'Download all'}
        </button>
      </div>
      {only ? (
        <InlinePreview file={visit.readable(shared, only)} onDownload={download} />
      ) : (
        <SharedFolderView visit={visit} shared={shared} />
      )}
      <p className="shared-note">
        <ShieldCheck size={16} />
        <span>
          Decrypted and checked in this browser: no storage provider can read it.{' '}
          {missing.length > 0 &&
            `${providerCount - missing.length} of its ${providerCount} providers answer, which is enough. `}
          Open files only from people you trust.
        </span>
      </p>
    </div>
  );
}
