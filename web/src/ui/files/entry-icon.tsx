import {
  File,
  FileArchive,
  FileImage,
  FileMusic,
  FilePlay,
  FileText,
  Folder,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Entry } from '../../engine/index.ts';

const ICONS: [RegExp, LucideIcon][] = [
  [/\.(avif|gif|heic|jpe?g|png|svg|tiff?|webp)$/i, FileImage],
  [/\.(avi|m4v|mkv|mov|mp4|webm)$/i, FilePlay],
  [/\.(aac|flac|m4a|mp3|ogg|opus|wav)$/i, FileMusic],
  [/\.(7z|bz2|gz|rar|tar|xz|zip|zst)$/i, FileArchive],
  [/\.(csv|docx?|md|od[st]|pdf|rtf|txt|xlsx?)$/i, FileText],
];

export function EntryIcon({ entry: { type, name } }: { entry: Entry }): ReactNode {
  const Icon = type === 'folder' ? Folder : (ICONS.find(([it]) => it.test(name))?.[1] ?? File);
  return (
    <span className={`entry-icon ${type}`}>
      <Icon size={18} />
    </span>
  );
}
