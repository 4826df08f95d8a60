import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'vite';
import type { ShellList } from '../platform/workers/service/protocol.ts';

const UNBUNDLED = ['index.html', 'icon.svg', 'manifest.json'];
/** The lab and the PDF reader are most of the build, and most people never open the lab. */
const ONLY_ON_DEMAND = /^assets\/(lab-|pdf)/;

/** Writes shell.json, the files that the service worker keeps so that the app opens offline. */
export const shellList: Plugin = {
  name: 'shell-list',
  writeBundle({ dir = '' }, bundle) {
    const assets = Object.keys(bundle).filter(
      (name) => name.startsWith('assets/') && !ONLY_ON_DEMAND.test(name),
    );
    const list: ShellList = {};
    for (const name of [...UNBUNDLED, ...assets]) {
      const hash = createHash('sha256').update(readFileSync(join(dir, name)));
      list[name] = `sha256-${hash.digest('base64')}`;
    }
    writeFileSync(join(dir, 'shell.json'), JSON.stringify(list));
  },
};
