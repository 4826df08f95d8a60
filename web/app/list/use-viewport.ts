import { type RefObject, useLayoutEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import { ROW_PIXELS, type Viewport } from './row-window.ts';

const REST_MS = 120;
const USUAL_REM_PIXELS = 16;
const UNMEASURED: Viewport = { top: 0, height: 0, rowPixels: ROW_PIXELS };

/** Rows grow with the text. */
function rowPixelsNow(): number {
  const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  return (ROW_PIXELS * rem) / USUAL_REM_PIXELS;
}

export function viewportOf(scroller: HTMLElement): Viewport {
  // The head stays in place, and hides what scrolls under it.
  const head = scroller.querySelector('thead')?.offsetHeight ?? 0;
  const height = Math.max(0, scroller.clientHeight - head);
  return { top: scroller.scrollTop, height, rowPixels: rowPixelsNow() };
}

/** `isLeaping` while frame after frame shows all new rows, as when the scroll bar is dragged. */
export function useViewport(
  scroller: RefObject<HTMLElement | null>,
): Viewport & { isLeaping: boolean } {
  const [viewport, setViewport] = useState({ ...UNMEASURED, isLeaping: false });
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    let [lastTop, leaps] = [0, 0];
    let resting: ReturnType<typeof setTimeout> | undefined;
    const measure = (): void => setViewport({ ...viewportOf(element), isLeaping: leaps > 1 });
    const rest = (): void => {
      leaps = 0;
      measure();
    };
    const follow = (): void => {
      const { top, height } = viewportOf(element);
      if (Math.abs(top - lastTop) > 1.5 * height) {
        leaps += 1;
        clearTimeout(resting);
        resting = setTimeout(rest, REST_MS);
      }
      lastTop = top;
      // Within the frame, which would otherwise show blank rows.
      flushSync(measure);
    };
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    element.addEventListener('scroll', follow, { passive: true });
    return () => {
      clearTimeout(resting);
      observer.disconnect();
      element.removeEventListener('scroll', follow);
    };
  }, [scroller]);
  return viewport;
}

/** The same for a list that scrolls with the whole page. */
export function usePageViewport(list: RefObject<HTMLElement | null>): Viewport {
  const [viewport, setViewport] = useState(UNMEASURED);
  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    const measure = (): void =>
      setViewport({
        top: Math.max(0, -element.getBoundingClientRect().top),
        height: innerHeight,
        rowPixels: rowPixelsNow(),
      });
    const listening = new AbortController();
    measure();
    for (const type of ['scroll', 'resize']) {
      addEventListener(type, () => flushSync(measure), { signal: listening.signal });
    }
    return () => listening.abort();
  }, [list]);
  return viewport;
}
