import { type RefObject, useLayoutEffect } from 'react';

/** Scrolls to where `place` was last left. The content must have its full height already. */
export function useScrollMemory(
  scroller: RefObject<HTMLElement | null>,
  place: string | undefined,
  tops: Map<string, number> | undefined,
): void {
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !tops || place === undefined) return;
    element.scrollTop = tops.get(place) ?? 0;
    return () => void tops.set(place, element.scrollTop);
  }, [scroller, place, tops]);
}
