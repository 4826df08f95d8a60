import { joinPath, nameBytes, splitPath } from '../format/index.ts';

const MOST_NAME_BYTES = 255;
const DIGITS = 8;

/** It depends only on the path and the content, so devices that keep the same copy agree on it. */
export function conflictPath(path: string, content: string, nth = 1): string {
  const { folder, name } = splitPath(path);
  const extension = /(?<=.)\.\w{1,12}$/.exec(name)?.[0] ?? '';
  const ending = ` (conflict ${content.slice(0, DIGITS)}${nth > 1 ? ` ${nth}` : ''})${extension}`;
  const stem = [...name.slice(0, name.length - extension.length)];
  while (nameBytes(stem.join('') + ending).length > MOST_NAME_BYTES) stem.pop();
  return joinPath(folder, stem.join('') + ending);
}
