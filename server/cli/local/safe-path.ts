import { join } from 'node:path';
import { quote, StrewError } from '../../../web/engine/index.ts';

/** Separators, drive letters and streams; what Windows forbids; endings that it drops. */
const WINDOWS_SYNTAX = /[\\:<>"|?*]|[. ]$/;
const WINDOWS_DEVICE = /^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** Where a stored path goes in `folder`. A name that could lead anywhere else is refused. */
export function pathInside(
  folder: string,
  storedPath: string,
  platform: NodeJS.Platform = process.platform,
): string {
  const names = storedPath.split('/');
  const unsafe = names.find((name) => !isPlainName(name, platform));
  if (unsafe === undefined) return join(folder, ...names);
  throw new StrewError(
    'invalid',
    `Cannot restore ${quote(storedPath)}: this system cannot give a file the name ${quote(unsafe)}.`,
  );
}

export function isPlainName(name: string, platform: NodeJS.Platform = process.platform): boolean {
  if (name === '' || name === '.' || name === '..' || name.includes('\0')) return false;
  return platform !== 'win32' || !(WINDOWS_SYNTAX.test(name) || WINDOWS_DEVICE.test(name));
}
