import { type RefObject, useLayoutEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import type { Viewport } from './row-window.ts';

/** As in grid.css. The head stays in place, and hides what scrolls under it. */
const HEAD_PIXELS = 34;

export function viewportOf({ scrollTop, clientHeight }: HTMLElement): Viewport {
  return { top: scrollTop, height: Math.max(0, clientHeight - HEAD_PIXELS) };
}

export function useViewport(scroller: RefObject<HTMLElement | null>): Viewport {
  const [viewport, setViewport] = useState<Viewport>({ top: 0, height: 0 });
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const measure = (): void => setViewport(viewportOf(element));
    // Within the frame, or a drag of the scroll bar would show blank rows.
    const follow = (): void => flushSync(measure);
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    element.addEventListener('scroll', follow, { passive: true });
    return () => {
      observer.disconnect();
      element.removeEventListener('scroll', follow);
    };
  }, [scroller]);
  return viewport;
}
