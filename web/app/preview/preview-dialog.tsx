import { ChevronLeft, ChevronRight, Download, X } from 'lucide-react';
import {
  type KeyboardEvent,
  type ReactNode,
  type TouchEvent,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
} from 'react';
import { formatBytes } from '../../engine/index.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { Name } from '../files/name.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { holdAhead } from './pictures.ts';
import { Stage, type StageProps } from './stage.tsx';

const LEAST_SWIPE_PX = 60;
/** They have their own use for arrows and swipes. */
const CONTROLS = 'audio, video, input';
const ZOOMED = '.preview-image[aria-pressed=true]';

export interface PreviewProps extends StageProps {
  /** Among the files that it steps through. `index` counts from 0. */
  place: { index: number; count: number };
  /** Fetched ahead if they are pictures. Each must be the object that `file` will be. */
  previous?: ReadableFile | undefined;
  next?: ReadableFile | undefined;
  onPrevious?: (() => void) | undefined;
  onNext?: (() => void) | undefined;
  onClose(): void;
}

/** Covers the page for as long as it is rendered. */
export function PreviewDialog(props: PreviewProps): ReactNode {
  const { file, place, previous, next, onPrevious, onNext, onDownload, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const touchedAt = useRef<{ clientX: number; clientY: number }>(undefined);
  const titleId = useId();
  const stage = (): HTMLElement => dialog.current?.querySelector('.preview-stage') as HTMLElement;
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>('.preview-stage')?.focus();
    // Closing while it is still in the page gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  useEffect(() => {
    const leaving = new AbortController();
    void holdAhead(file, [next ?? [], previous ?? []].flat(), leaving.signal);
    return () => leaving.abort();
  }, [file, previous, next]);

  const step = (isForward: boolean, target: EventTarget): void => {
    const isPannable = stage().scrollWidth > stage().clientWidth || stage().querySelector(ZOOMED);
    if (isPannable || (target as Element).closest(CONTROLS)) return;
    // What has the focus may go with the file.
    stage().focus();
    (isForward ? onNext : onPrevious)?.();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // The page behind has shortcuts too.
    event.stopPropagation();
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const { key, target } = event;
    if (key === 'ArrowLeft' || key === 'ArrowRight') step(key === 'ArrowRight', target);
    const player = stage().querySelector<HTMLMediaElement>('audio, video');
    if (key !== ' ' || target !== stage() || !player) return;
    event.preventDefault();
    // A player that cannot play says so by its error event.
    if (player.paused) player.play().catch(() => {});
    else player.pause();
  };
  const onTouchEnd = ({ changedTouches, target }: TouchEvent): void => {
    const [from, to] = [touchedAt.current, changedTouches[0]];
    if (!from || !to || (visualViewport?.scale ?? 1) > 1 || getSelection()?.toString()) return;
    const [across, down] = [to.clientX - from.clientX, to.clientY - from.clientY];
    if (Math.abs(across) > Math.max(LEAST_SWIPE_PX, 2 * Math.abs(down))) step(across < 0, target);
  };

  const isOneOfMany = place.count > 1;
  return (
    <dialog
      ref={dialog}
      className="preview"
      aria-labelledby={titleId}
      onClose={(event) => event.target === dialog.current && onClose()}
      onKeyDown={onKeyDown}
      onTouchStart={({ touches }) => {
        touchedAt.current = touches.length === 1 ? touches[0] : undefined;
      }}
      onTouchEnd={onTouchEnd}
    >
      <div className="preview-bar">
        <div aria-live="polite">
          <h2 id={titleId}>
            <Name of={file.name} />
          </h2>
          <p>
            {formatBytes(file.size)}
            {isOneOfMany && ` · ${place.index + 1} of ${place.count}`}
          </p>
        </div>
        <div className="preview-buttons">
          {isOneOfMany && (
            <>
              <IconButton icon={ChevronLeft} label="Previous file" onClick={onPrevious} />
              <IconButton icon={ChevronRight} label="Next file" onClick={onNext} />
            </>
          )}
          <button type="button" className="button" onClick={onDownload}>
            <Download size={16} />
            <span className="unseen-on-phones">Download</span>
          </button>
          <IconButton icon={X} label="Close the preview" onClick={onClose} />
        </div>
      </div>
      <Stage file={file} onDownload={onDownload} />
    </dialog>
  );
}
