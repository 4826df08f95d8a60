import { Music } from 'lucide-react';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { Loading } from './loading.tsx';
import { mediaUrl } from './media-url.ts';
import { Unshowable, useOpened, type ViewerProps } from './viewer.ts';

export function MediaViewer({ file, type, onError }: ViewerProps): ReactNode {
  const player = useRef<HTMLVideoElement>(null);
  const [isReady, setIsReady] = useState(false);
  const url = useOpened(
    useCallback(
      (signal) => {
        const element = player.current as HTMLVideoElement;
        // A player that is only taken out of the page keeps what it has decoded, and goes on asking.
        signal.addEventListener('abort', () => {
          element.removeAttribute('src');
          element.load();
        });
        return mediaUrl({ file, type, onError }, element, signal);
      },
      [file, type, onError],
    ),
    onError,
  );
  const Player = type.startsWith('audio/') ? 'audio' : 'video';
  return (
    <>
      {!isReady && <Loading />}
      <div className={`preview-${Player}`} hidden={!isReady}>
        {Player === 'audio' && (
          <span className="emblem">
            <Music size={26} />
          </span>
        )}
        <Player
          ref={player}
          src={url}
          aria-label={file.name}
          controls
          // The player's own download would save the first slice.
          controlsList="nodownload"
          playsInline
          preload="metadata"
          onLoadedMetadata={() => setIsReady(true)}
          onError={() => onError(new Unshowable(`This browser cannot play this ${Player}`))}
        />
      </div>
    </>
  );
}
