// Makes "npm install --global GIT-URL" work.
//
// npm prepares its temporary clone with a second "npm install", which inherits --global. That one
// installs no tools, and puts a link to the clone where the package belongs. The first npm then
// unpacks through the link, and deletes the clone. So the link must become a folder again.
//
// The second npm also deletes whatever was in that folder. package.json has "bundleDependencies"
// because npm unpacks such a package before its dependencies, so that the folder is still empty.

import * as fs from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './run.mjs';

export function isGlobalInstall() {
  const { npm_config_global: global, npm_config_location: location } = process.env;
  return global === 'true' || location === 'global';
}

export function undoLinkToTemporaryClone() {
  // npm sets the second variable only while it prepares a clone.
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: preparing } = process.env;
  if (!isGlobalInstall() || !prefix || !preparing) return;
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'strew');
  const isLink = fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || fs.realpathSync(place) !== fs.realpathSync(ROOT)) return;
  fs.unlinkSync(place);
  fs.mkdirSync(place);
}
