// Finds Garage, the S3 server that the tests run against.

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { cacheFolder, tryCondaInstall } from './conda.mjs';

const CONDA_VERSION = '2.2.0';
const CONDA_PREFIX = cacheFolder(`garage-${CONDA_VERSION}`);

/**
 * The command that runs Garage 2, or undefined. With `install`, fetches it with micromamba.
 *
 * @param {{ install?: boolean }} [options]
 * @returns {string | undefined}
 */
export function findGarage({ install = false } = {}) {
  const found = [join(CONDA_PREFIX, 'bin', 'garage'), 'garage'].find(isGarage2);
  if (found || !install) return found;
  tryCondaInstall(CONDA_PREFIX, [`garage=${CONDA_VERSION}`]);
  return findGarage();
}

/**
 * Some builds state a commit as their version, so this asks for a command that came with 2.0.
 *
 * @param {string} command
 */
function isGarage2(command) {
  return spawnSync(command, ['json-api', '--help']).status === 0;
}
