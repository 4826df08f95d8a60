import { lstat, stat } from 'node:fs/promises';
import { StrewError } from '../../../../web/src/engine/errors.ts';
import { quote } from '../../../../web/src/engine/util/text.ts';
import { ignoring } from '../../storage/files.ts';
import { pathInside } from './safe-path.ts';

/**
 * Where a link's file or folder goes. A stranger chose its name, so under that name it never
 * replaces anything, nor becomes a hidden file such as a shell's settings.
 */
export async function targetFor(
  given: string | undefined,
  { type, name }: { type: 'file' | 'folder'; name: string },
): Promise<string> {
  if (given !== undefined) {
    const goesInside =
      type === 'file' && (await stat(given).catch(ignoring('ENOENT')))?.isDirectory();
    if (!goesInside) return given;
  }
  const path = pathInside(given ?? '.', name);
  const refuse = (reason: string): StrewError =>
    new StrewError('exists', `${quote(path)} ${reason}. Give it as TARGET if you mean that.`);
  if (await lstat(path).catch(ignoring('ENOENT'))) throw refuse('is there already');
  if (name.startsWith('.')) throw refuse('would be hidden');
  return path;
}
