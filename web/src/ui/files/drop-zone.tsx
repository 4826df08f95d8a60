import './drop.css';
import { CloudUpload } from 'lucide-react';
import type { ReactNode } from 'react';

/** What an empty folder shows. The whole page takes drops, not only this. */
export function DropZone({ isTop }: { isTop: boolean }): ReactNode {
  return (
    <div className="drop-zone">
      <span className="emblem">
        <CloudUpload size={28} />
      </span>
      <h2>{isTop ? 'Drop files or folders here' : 'This folder is empty'}</h2>
      <p>
        {isTop
          ? 'They are split into shares in this browser, and each provider gets only its own. None can read your files, and some may vanish.'
          : 'Drop files or folders anywhere on the page to put them here.'}
      </p>
    </div>
  );
}
