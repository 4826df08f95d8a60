import { lazy, type ReactNode, Suspense, useEffect, useEffectEvent, useRef, useState } from 'react';
import { type Entry, type FileEntry, splitPath } from '../../engine/index.ts';
import { CrashGuard } from '../parts/crash-guard.tsx';
import {
  goTo,
  leaveOverlay,
  linkWith,
  readAddressPart,
  replaceAddress,
  useAddressPart,
} from '../state/address.ts';
import { useOverlays } from '../state/overlays.ts';
import type { Tree } from '../transfers/vault-download.ts';
import { quoted } from '../words.ts';

const DrivePreview = lazy(async () => ({
  default: (await import('../preview/drive-preview.tsx')).DrivePreview,
}));

interface Props {
  /** What the page lists, in its order, for the preview to step through. Undefined while loading. */
  entries: readonly Entry[] | undefined;
  /** Where they lie, if not in the vault as it is now. */
  past?: Tree;
  onMove?(file: FileEntry): void;
}

export function openPreview({ path }: FileEntry): void {
  goTo(linkWith('preview', path), true);
}

function closePreview(): void {
  if (readAddressPart('preview') !== '') leaveOverlay(linkWith('preview', ''));
}

/** The preview of the file that the address names. Stepping to others adds no step for Back. */
export function AddressedPreview(props: Props): ReactNode {
  const path = useAddressPart('preview');
  return path && <OpenPreview {...props} path={path} />;
}

function OpenPreview({ entries, past, onMove, path }: Props & { path: string }): ReactNode {
  const { toast } = useOverlays();
  // The files stay as they were when it opened, so that a change elsewhere does not close it.
  const [opened, setOpened] = useState<{ files: FileEntry[]; index: number; serial: number }>();
  const shownPath = useRef<string>(undefined);
  const follow = useEffectEvent((listed: readonly Entry[], wanted: string) => {
    const files = listed.filter((it) => it.type === 'file');
    const index = files.findIndex((it) => it.path === wanted);
    if (index === -1) {
      toast.set({ text: `${quoted(splitPath(wanted).name)} is not here any more` });
      replaceAddress(linkWith('preview', ''));
      return;
    }
    shownPath.current = wanted;
    setOpened({ files, index, serial: (opened?.serial ?? 0) + 1 });
  });
  useEffect(() => {
    if (entries && shownPath.current !== path) follow(entries, path);
  }, [entries, path]);
  if (!opened) return null;
  return (
    <CrashGuard key={opened.serial}>
      <Suspense>
        <DrivePreview
          files={opened.files}
          index={opened.index}
          past={past}
          onMove={(index) => {
            const file = opened.files[index] as FileEntry;
            shownPath.current = file.path;
            replaceAddress(linkWith('preview', file.path));
            onMove?.(file);
          }}
          onClose={closePreview}
        />
      </Suspense>
    </CrashGuard>
  );
}
