import './entry.css';
import {
  File,
  FileArchive,
  FileCode,
  FileImage,
  FileMusic,
  FilePlay,
  FileSpreadsheet,
  FileSymlink,
  FileText,
  Folder,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Entry } from '../../engine/index.ts';

const KINDS: [RegExp, LucideIcon, tone: string][] = [
  [/\.(avif|gif|heic|jpe?g|png|svg|tiff?|webp)$/i, FileImage, 'warn'],
  [/\.(avi|m4v|mkv|mov|mp4|webm)$/i, FilePlay, 'bad'],
  [/\.(aac|flac|m4a|mp3|ogg|opus|wav)$/i, FileMusic, 'info'],
  [/\.(7z|bz2|gz|rar|tar|xz|zip|zst)$/i, FileArchive, 'plain'],
  [/\.(csv|ods|tsv|xlsx?)$/i, FileSpreadsheet, 'good'],
  [/\.pdf$/i, FileText, 'bad'],
  [/\.(docx?|md|odt|rtf|txt)$/i, FileText, 'info'],
  [/\.(c|css|go|html?|java|jsx?|json|py|rs|sh|toml|tsx?|xml|ya?ml)$/i, FileCode, 'plain'],
];

export function EntryIcon({ entry }: { entry: Pick<Entry, 'type' | 'name' | 'link'> }): ReactNode {
  const { type, name, link } = entry;
  const [, Icon = File, tone = 'plain'] =
    type === 'folder'
      ? [undefined, Folder, 'accent']
      : link !== undefined
        ? [undefined, FileSymlink]
        : (KINDS.find(([it]) => it.test(name)) ?? []);
  return (
    <span className={`entry-icon ${type} tone-${tone}`}>
      <Icon size={18} />
    </span>
  );
}
