import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { ProvidersFile } from '../../web/engine/index.ts';

/** Makes the paths of folder providers absolute. Relative ones start at `base`, and "~/" at home. */
export function withFoldersFrom(base: string, file: ProvidersFile): ProvidersFile {
  const providers = file.providers.map((config) => {
    if (config.type !== 'folder') return config;
    const path = config.path.replace(/^~(?=\/|$)/, () => homedir());
    return { ...config, path: resolve(base, path) };
  });
  return { ...file, providers };
}
