import { lstat, stat } from 'node:fs/promises';
import { quote, StrewError } from '../../../web/engine/index.ts';
import { ignoring } from '../../node/util/files.ts';
import { pathInside } from './safe-path.ts';

/** Every file system in use takes a name of this length. */
const USUAL_NAME_BYTES = 143;

/**
 * Where a link's file or folder goes. A stranger chose its name, so under that name it replaces
 * nothing unasked, and never becomes a hidden file such as a shell's settings.
 */
export async function targetFor(
  given: string | undefined,
  { type, name }: { type: 'file' | 'folder'; name: string },
  overwrite: boolean,
): Promise<string> {
  if (given !== undefined) {
    const goesInside =
      type === 'file' && (await stat(given).catch(ignoring('ENOENT')))?.isDirectory();
    if (!goesInside) return given;
  }
  const path = pathInside(given ?? '.', name);
  const refuse = (reason: string): StrewError =>
    new StrewError('exists', `${quote(path)} ${reason}. Give it as TARGET if you mean that.`);
  const present = await lstat(path).catch(ignoring('ENOENT', 'ENAMETOOLONG'));
  if (present && !overwrite) throw refuse('is there already');
  if (name.startsWith('.')) throw refuse('would be hidden');
  // A link of that name must not be followed, as one that the user had named would be.
  if (present?.isSymbolicLink()) throw refuse('is a link');
  const isUsual = present ? present.isFile() : Buffer.byteLength(name) <= USUAL_NAME_BYTES;
  // By way of its folder, a file gets a substitute name if it needs one.
  return type === 'file' && !isUsual ? (given ?? '.') : path;
}
