import { StrewError } from '../errors.ts';
import { quote, utf8 } from '../util/index.ts';

// A path is names joined by "/", spelled exactly as given. The top folder's path is "".

/** The folder that holds the trash's bins. No user's path can name it. */
export const TRASH = '.';
export const BIN_ID_BYTES = 8;
const BIN = /^\.\/[0-9a-f]{16}$/;
const IN_BIN = /^\.\/[0-9a-f]{16}\//;

export const MAX_NAME_BYTES = 1024;
const MAX_PATH_BYTES = 8192;
const MAX_DEPTH = 256;
/** A short path can have no fault but these. */
const MAY_BE_INVALID = /\0|(^|\/)\.{0,2}(\/|$)/;

/** Why a path cannot be stored; undefined when it can. */
export function whyInvalid(path: string): string | undefined {
  if (path.length <= MAX_DEPTH && !MAY_BE_INVALID.test(path)) return undefined;
  if (isLonger(path, MAX_PATH_BYTES)) return `it is longer than ${MAX_PATH_BYTES} bytes`;
  if (path.includes('\0')) return 'it holds a NUL character';
  const names = path.split('/');
  if (names.length > MAX_DEPTH) return `it is more than ${MAX_DEPTH} folders deep`;
  for (const name of names) {
    if (name === '') return 'it has an empty name';
    if (name === '.' || name === '..') return `it has "${name}" as a name`;
    if (isLonger(name, MAX_NAME_BYTES)) return `it has a name longer than ${MAX_NAME_BYTES} bytes`;
  }
  return undefined;
}

/** As `whyInvalid`, but it also admits a bin of the trash, and the paths below one. */
export function whyUnstorable(path: string): string | undefined {
  return BIN.test(path) ? undefined : whyInvalid(path.replace(IN_BIN, ''));
}

export function isTrashed(path: string): boolean {
  return path.startsWith(`${TRASH}/`);
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** The folders above a path, nearest first, without the top. */
export function* foldersAbove(path: string): Generator<string> {
  for (let above = splitPath(path).folder; above !== ''; above = splitPath(above).folder) {
    yield above;
  }
}

/** A path as a person types it: spare slashes and "." mean nothing, and ".." is refused. */
export function cleanPath(typed: string): string {
  const path = typed
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');
  const fault = path === '' ? undefined : whyInvalid(path);
  if (fault) throw new StrewError('invalid', `The path ${quote(typed)} cannot be used: ${fault}.`);
  return path;
}

export function joinPath(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`;
}

export function splitPath(path: string): { folder: string; name: string } {
  const slash = path.lastIndexOf('/');
  return { folder: path.slice(0, Math.max(0, slash)), name: path.slice(slash + 1) };
}

/** A UTF-16 unit is at most three bytes, so most texts need no encoding to tell. */
function isLonger(text: string, bytes: number): boolean {
  return 3 * text.length > bytes && utf8(text).length > bytes;
}
