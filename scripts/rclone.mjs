// Finds rclone, which the tests use as a provider, and as a WebDAV and an SFTP server.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cacheFolder, tryCondaInstall } from './conda.mjs';

const CONDA_VERSION = '1.73.3';
const CONDA_PREFIX = cacheFolder(`rclone-${CONDA_VERSION}`);

/**
 * The path of rclone, or undefined. With `install`, fetches it with micromamba.
 *
 * @param {{ install?: boolean }} [options]
 * @returns {string | undefined}
 */
export function findRclone({ install = false } = {}) {
  const own = join(CONDA_PREFIX, 'bin', 'rclone');
  if (install && !existsSync(own)) tryCondaInstall(CONDA_PREFIX, [`rclone=${CONDA_VERSION}`]);
  const onPath = (process.env.PATH ?? '').split(delimiter).map((it) => join(it, 'rclone'));
  return [own, ...onPath].find(existsSync);
}
