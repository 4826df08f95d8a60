import { type RefObject, useEffect, useRef } from 'react';

/** Gives the focus to a new card's heading, if the link that had it went with the last card. */
export function useHeadingFocus(): RefObject<HTMLHeadingElement | null> {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus();
  }, []);
  return heading;
}
