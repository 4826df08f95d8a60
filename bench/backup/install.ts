import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder, tryCondaInstall } from '../../scripts/conda.mjs';

const RESTIC_VERSION = '0.18.1';
const GO_VERSION = '1.26.3';

/** Gives restic's command. */
export function installRestic(): string {
  return install('restic', RESTIC_VERSION, 'bin/restic');
}

/** Gives the folder with the sources of Go's standard library and tools. Nothing in it is run. */
export function installSourceTree(): string {
  return install('go', GO_VERSION, 'go/src');
}

function install(name: string, version: string, inside: string): string {
  const prefix = cacheFolder(`${name}-${version}`);
  const path = join(prefix, inside);
  if (!existsSync(path)) {
    console.error(`Installing ${name} ${version}…`);
    tryCondaInstall(prefix, ['--no-deps', `${name}=${version}`]);
  }
  if (existsSync(path)) return path;
  throw new Error(`Installing ${name} failed. It needs micromamba, and conda-forge.`);
}
