import { Download, EyeOff, Music } from 'lucide-react';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { Loading } from './loading.tsx';
import { mediaUrl } from './media-url.ts';
import { Message } from './message.tsx';
import { Unshowable, useOpened, type ViewerProps } from './viewer.ts';

const FIRST_JUMP_SECONDS = 0.001;

export function MediaViewer({ file, type, onError, onDownload }: ViewerProps): ReactNode {
  const player = useRef<HTMLVideoElement>(null);
  const [isReady, setIsReady] = useState(false);
  // A browser that lacks a film's codec, such as HEVC, plays its sound and reports no error.
  const [lacksPicture, setLacksPicture] = useState(false);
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
  // Chromium reads such a file's index at the first jump. If a second one interrupts that, it does
  // without, and reads all up to each place. So the first is made here, before the controls show.
  const readsIndexLate = /webm|matroska/.test(type);
  const onMetadata = (element: HTMLMediaElement): void => {
    setLacksPicture(hasNoPicture(element));
    const canJump = Number.isFinite(element.duration) && element.seekable.length > 0;
    if (readsIndexLate && canJump) element.currentTime = FIRST_JUMP_SECONDS;
    else setIsReady(true);
  };
  const Player = type.startsWith('audio/') ? 'audio' : 'video';
  return (
    <>
      {!isReady && <Loading />}
      {isReady && lacksPicture && (
        <Message icon={EyeOff} title="This browser cannot show this film’s picture">
          <p>
            It plays only the sound. Download the film, and open it with a program on your device.
          </p>
          <button type="button" className="button primary" onClick={onDownload}>
            <Download size={16} />
            Download this file
          </button>
        </Message>
      )}
      <div className={lacksPicture ? 'preview-sound' : `preview-${Player}`} hidden={!isReady}>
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
          preload={readsIndexLate ? 'auto' : 'metadata'}
          onLoadedMetadata={({ currentTarget }) => onMetadata(currentTarget)}
          onResize={({ currentTarget }) => setLacksPicture(hasNoPicture(currentTarget))}
          onSeeked={() => setIsReady(true)}
          onError={() => onError(new Unshowable(`This browser cannot play this ${Player}`))}
        />
      </div>
    </>
  );
}

function hasNoPicture(player: HTMLMediaElement): boolean {
  return player instanceof HTMLVideoElement && player.videoWidth === 0;
}
