import './drop.css';
import { CloudUpload } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { type Picked, takeDropped } from '../../browser/picked-files.ts';
import { splitPath } from '../../engine/index.ts';

interface Props {
  folder: string;
  onDrop(picked: Picked[]): void;
}

/** Takes files that are dropped anywhere on the page, and says so while they hover. */
export function DropOverlay({ folder, onDrop }: Props): ReactNode {
  const [isHovering, setHovering] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const on = (
      type: 'dragenter' | 'dragleave' | 'drop',
      handle: (data: DataTransfer, target: EventTarget | null) => void,
    ): void => {
      const listener = ({ dataTransfer, target }: DragEvent): void => {
        if (dataTransfer?.types.includes('Files')) handle(dataTransfer, target);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    // The next element is entered before the last is left, so leaving this one leaves the page.
    let entered: EventTarget | null = null;
    on('dragenter', (_, target) => {
      entered = target;
      setHovering(true);
    });
    on('dragleave', (_, target) => {
      if (target === entered) setHovering(false);
    });
    on('drop', (data) => {
      setHovering(false);
      const picked = takeDropped(data);
      if (picked.length > 0) onDrop(picked);
    });
    return () => listening.abort();
  }, [onDrop]);
  if (!isHovering) return null;
  return (
    <div className="drop-overlay">
      <CloudUpload size={40} />
      <p>
        Drop to store in <bdi>{splitPath(folder).name || 'your vault'}</bdi>
      </p>
    </div>
  );
}
