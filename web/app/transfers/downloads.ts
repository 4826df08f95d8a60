import type { Archive, ReadableFile } from '../../platform/readable-file.ts';
import type { Progress } from './transfer.ts';

/** What a download saves. */
export interface Download {
  /** Of the saved file. */
  name: string;
  /** Where it is known before `open`. */
  size?: number | undefined;
  open(signal: AbortSignal): Promise<ReadableFile | Archive>;
  /** Where the source can tell more than how much has been saved. */
  traffic?(): Traffic;
}

export interface Traffic extends Pick<Progress, 'providers' | 'limit'> {
  /** Of the files' bytes, with those that have come but cannot be decoded yet. */
  arrivedBytes: number;
}

export function fileDownload(file: ReadableFile): Download {
  return { name: file.name, size: file.size, open: async () => file };
}

export function zipDownload(archive: Archive): Download {
  return { name: archive.name, open: async () => archive };
}
