import './drop.css';
import { CloudUpload } from 'lucide-react';
import type { ReactNode } from 'react';
import { quoted } from '../words.ts';
import { useDropping } from './dragging.ts';
import { nameOfFolder } from './places.ts';

/** Says where hovering files will go, and leaves the rows in sight to aim at. */
export function DropOverlay({ folder }: { folder: string }): ReactNode {
  const into = useDropping(folder);
  if (into === undefined) return null;
  return (
    <div className="drop-overlay">
      <p>
        <CloudUpload size={24} />
        Drop to store in {quoted(nameOfFolder(into))}
      </p>
    </div>
  );
}
