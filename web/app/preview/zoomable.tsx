import {
  type MouseEvent,
  type PointerEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from 'react';
import { stageOf } from './viewer.ts';
import { FITTED, gripOf, moved, type Point, type Sizes } from './zoom.ts';

const MIDDLE = { x: 0, y: 0 };
/** A press that moves further is no click. */
const MOST_CLICK_PX = 6;
const LEAST_CLICK_SCALE = 2;
const MOST_SCALE_OF_FULL_SIZE = 4;
const WHEEL_PX_TO_DOUBLE = 100;
const KEY_FACTORS: Record<string, number> = { '+': 1.5, '=': 1.5, '-': 1 / 1.5, '0': 0 };
const KEY_PANS: Record<string, Point> = {
  ArrowLeft: { x: 80, y: 0 },
  ArrowRight: { x: -80, y: 0 },
  ArrowUp: { x: 0, y: 80 },
  ArrowDown: { x: 0, y: -80 },
};

/** Fills the stage with a picture. It zooms around the click, the fingers or the wheel, and is dragged about. */
export function Zoomable(props: { url: string; name: string; onError(): void }): ReactNode {
  const frame = useRef<HTMLButtonElement>(null);
  const image = useRef<HTMLImageElement>(null);
  const [zoom, setZoom] = useState(FITTED);
  const [press] = useState({ pointers: new Map<number, Point>(), travel: 0 });
  const isZoomed = zoom.scale > 1;

  /** The scale at which it has its own pixels. */
  const fullScale = (): number => {
    const { naturalWidth, offsetWidth } = image.current as HTMLImageElement;
    return Math.max(1, naturalWidth / (offsetWidth || 1));
  };
  const move = (factor: number, from: Point, to?: Point): void => {
    const sizes: Sizes = {
      frame: sizeOf(frame.current as HTMLElement),
      picture: sizeOf(image.current as HTMLElement),
      mostScale: MOST_SCALE_OF_FULL_SIZE * fullScale(),
    };
    setZoom((before) => moved(before, sizes, factor, from, to));
  };
  const pointOf = ({ clientX, clientY }: Pick<MouseEvent, 'clientX' | 'clientY'>): Point => {
    const { left, top, width, height } = (frame.current as HTMLElement).getBoundingClientRect();
    return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
  };

  const onPointerMove = (event: PointerEvent): void => {
    const { pointers } = press;
    if (!pointers.has(event.pointerId)) return;
    const grip = () => gripOf([...pointers.values()] as [Point]);
    const from = grip();
    pointers.set(event.pointerId, pointOf(event));
    const to = grip();
    press.travel += Math.hypot(to.x - from.x, to.y - from.y);
    move(to.spread / from.spread, from, to);
  };
  const onClick = (event: MouseEvent): void => {
    const isByKey = event.detail === 0;
    if (!isByKey && press.travel > MOST_CLICK_PX) return;
    if (isZoomed) setZoom(FITTED);
    else move(Math.max(LEAST_CLICK_SCALE, fullScale()), isByKey ? MIDDLE : pointOf(event));
  };
  // A pinch on a trackpad comes as the wheel with Ctrl.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (event.ctrlKey) move(2 ** (-event.deltaY / WHEEL_PX_TO_DOUBLE), pointOf(event));
    else if (isZoomed) move(1, { x: event.deltaX, y: event.deltaY }, MIDDLE);
    else return;
    event.preventDefault();
  });
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [factor, pan] = [KEY_FACTORS[event.key], KEY_PANS[event.key]];
    if (factor !== undefined) move(factor, MIDDLE);
    else if (pan && isZoomed) move(1, MIDDLE, pan);
    else return;
    event.preventDefault();
  });
  const onResize = useEffectEvent(() => move(1, MIDDLE));
  useEffect(() => {
    const stage = stageOf(frame.current as HTMLElement);
    const listening = new AbortController();
    const { signal } = listening;
    stage.addEventListener('wheel', onWheel, { signal, passive: false });
    (stage.closest<HTMLElement>('dialog') ?? stage).addEventListener('keydown', onKeyDown, {
      signal,
    });
    addEventListener('resize', onResize, { signal });
    return () => listening.abort();
  }, []);

  return (
    <button
      ref={frame}
      type="button"
      className="preview-image"
      title={isZoomed ? 'Fit to the window' : 'Zoom in'}
      aria-pressed={isZoomed}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        if (press.pointers.size === 0) press.travel = 0;
        press.pointers.set(event.pointerId, pointOf(event));
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={onPointerMove}
      onPointerUp={({ pointerId }) => press.pointers.delete(pointerId)}
      onPointerCancel={({ pointerId }) => press.pointers.delete(pointerId)}
      onClick={onClick}
    >
      <img
        ref={image}
        src={props.url}
        alt={props.name}
        decoding="async"
        draggable={false}
        style={{ transform: `translate(${zoom.x}px, ${zoom.y}px) scale(${zoom.scale})` }}
        onError={props.onError}
      />
    </button>
  );
}

function sizeOf({ offsetWidth, offsetHeight }: HTMLElement): Point {
  return { x: offsetWidth, y: offsetHeight };
}
