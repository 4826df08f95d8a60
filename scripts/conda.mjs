// Installs the tools that tests need from conda-forge, on a computer that has micromamba.

import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** @param {string} name */
export function cacheFolder(name) {
  return join(homedir(), '.cache', 'strew', name);
}

/**
 * @param {string} prefix
 * @param {string[]} packages
 */
export function tryCondaInstall(prefix, packages) {
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const create = ['create', '--yes', '--quiet', '--prefix', prefix];
  tryInstaller('micromamba', [...create, ...channel, ...packages]);
}

/**
 * The caller looks at the result; an installer that is absent or fails just leaves none.
 *
 * @param {string} command
 * @param {string[]} args
 */
export function tryInstaller(command, args) {
  spawnSync(command, args, { stdio: ['ignore', 'inherit', 'inherit'] });
}
