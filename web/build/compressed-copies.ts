import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Plugin } from 'vite';

const WORTH_COMPRESSING = /\.(css|js|wasm)$/;

/** Leaves NAME.gz beside NAME, for `strew up` and for hosts that serve such copies. */
export const compressedCopies: Plugin = {
  name: 'compressed-copies',
  async writeBundle({ dir = '' }, bundle) {
    const files = Object.values(bundle).filter(({ fileName }) => WORTH_COMPRESSING.test(fileName));
    await Promise.all(
      files.map(async (file) => {
        const compressed = await promisify(gzip)(file.type === 'chunk' ? file.code : file.source);
        await writeFile(join(dir, `${file.fileName}.gz`), compressed);
      }),
    );
  },
};
