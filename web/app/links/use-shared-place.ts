import { useEffect, useRef, useState } from 'react';
import { type SharedFiles, splitPath } from '../../engine/index.ts';

/** Safari throws when its history is changed as often as a held key would. */
const STEP_DELAY_MS = 400;

interface SharedPlace {
  folder: string;
  /** The path of the file whose preview is open. */
  previewed: string | undefined;
  /** Opens a folder or a file's preview, as a step for Back. */
  goTo(path: string): void;
  /** Moves the preview on, and adds no step. */
  stepTo(path: string): void;
  closePreview(): void;
}

/** Back and Forward work, while the address stays the link and the history learns no name. */
export function useSharedPlace({ entries }: SharedFiles): SharedPlace {
  const [position, setPosition] = useState<unknown>(history.state);
  const stepping = useRef<ReturnType<typeof setTimeout>>(undefined);
  const isGoingBack = useRef(false);
  useEffect(() => {
    const follow = (): void => {
      clearTimeout(stepping.current);
      isGoingBack.current = false;
      setPosition(history.state);
    };
    addEventListener('popstate', follow);
    return () => {
      clearTimeout(stepping.current);
      removeEventListener('popstate', follow);
    };
  }, []);
  const entry = typeof position === 'number' ? entries[position] : undefined;
  const here = entry?.path ?? '';
  const previewed = entry?.type === 'file' ? here : undefined;
  const positionOf = (path: string): number => entries.findIndex((it) => it.path === path);
  return {
    folder: previewed ? splitPath(here).folder : here,
    previewed,
    goTo(path) {
      if (path === here) return;
      const next = positionOf(path);
      history.pushState(next, '');
      setPosition(next);
      if (entries[next]?.type !== 'file') scrollTo(0, 0);
    },
    stepTo(path) {
      const next = positionOf(path);
      setPosition(next);
      clearTimeout(stepping.current);
      stepping.current = setTimeout(() => history.replaceState(next, ''), STEP_DELAY_MS);
    },
    closePreview() {
      if (isGoingBack.current) return;
      isGoingBack.current = true;
      clearTimeout(stepping.current);
      history.back();
    },
  };
}
