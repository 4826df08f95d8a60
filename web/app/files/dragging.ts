import { useEffect, useEffectEvent, useState } from 'react';
import { isClaimed } from '../list/keys.ts';
import { useOrganiser } from '../organise/organiser.ts';
import { useUploads } from '../transfers/uploads.ts';
import { useFilesView } from './files-view.ts';

/**
 * Takes what is dropped or pasted anywhere on the page. Whatever is marked `data-folder="PATH"`
 * takes drops for that folder. Returns the folder that hovering files would go into.
 */
export function useDropping(folder: string): string | undefined {
  const uploads = useUploads();
  const organiser = useOrganiser();
  const filesView = useFilesView();
  const [hovered, setHovered] = useState<string>();
  const shownFolder = useEffectEvent(() => folder);
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    let marked: HTMLElement | undefined;
    // The next element is entered before the last is left, so leaving this one leaves the page.
    let entered: EventTarget | null = null;
    const mark = (element: HTMLElement | undefined, into: string | undefined): void => {
      if (element !== marked) marked?.removeAttribute('data-drop-target');
      element?.toggleAttribute('data-drop-target', true);
      marked = element;
      setHovered(into);
    };
    const upload = (data: DataTransfer, into: string): void => {
      if (into === shownFolder()) filesView.leaveSearch();
      uploads.take(data, into);
    };
    const follow = (event: DragEvent): void => {
      const { dataTransfer: data, target, type } = event;
      const spot = target instanceof Element ? target.closest<HTMLElement>('[data-folder]') : null;
      const into = spot?.dataset.folder;
      if (type === 'dragenter') entered = target;
      if (data?.types.includes('Files') && !document.querySelector('dialog[open]')) {
        mark(spot ?? undefined, into ?? shownFolder());
        if (type === 'drop') upload(data, into ?? shownFolder());
      }
      if (type === 'drop') end();
    };
    const end = (): void => mark(undefined, undefined);
    const leave = ({ target }: DragEvent): void => {
      if (target === entered) mark(undefined, undefined);
    };
    const paste = (event: ClipboardEvent): void => {
      if (isClaimed(event)) return;
      event.preventDefault();
      if (event.clipboardData?.types.includes('Files')) {
        upload(event.clipboardData, shownFolder());
      } else if (organiser.clipboard.held.get()) {
        filesView.leaveSearch();
        organiser.clipboard.paste(shownFolder());
      }
    };
    for (const type of ['dragenter', 'dragover', 'drop'] as const) {
      addEventListener(type, follow, { signal });
    }
    addEventListener('dragleave', leave, { signal });
    // 'pointermove' fires only between drags. A row that has scrolled away gets no 'dragleave'.
    addEventListener('pointermove', () => mark(undefined, undefined), { signal });
    addEventListener('dragend', end, { signal });
    addEventListener('paste', paste, { signal });
    return () => listening.abort();
  }, [uploads, organiser, filesView]);
  return hovered;
}
