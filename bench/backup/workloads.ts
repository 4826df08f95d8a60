import { execFileSync } from 'node:child_process';
import { createReadStream, createWriteStream } from 'node:fs';
import { appendFile, mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { MIB } from '../../web/engine/util/index.ts';
import { writeSample } from '../harness/workbench.ts';
import { installSourceTree } from './install.ts';
import { sizesIn } from './tools.ts';

const EDITED_ONE_IN = 100;

export interface Workload {
  name: 'large file' | 'source tree';
  /** Makes the new folder `source`. */
  create(source: string): Promise<void>;
  change(source: string): Promise<void>;
  /** Renames a folder, and gives the number of files in it. */
  rename?(source: string): Promise<number>;
}

/** It does not compress. Its change is one byte inserted in the middle. */
export function largeFile(quick: boolean): Workload {
  const bytes = (quick ? 128 : 1024) * MIB;
  return {
    name: 'large file',
    async create(source) {
      await mkdir(source);
      await writeSample(source, bytes);
    },
    async change(source) {
      const [path, draft] = [join(source, 'sample.bin'), join(source, 'draft')];
      await pipeline(async function* () {
        yield* createReadStream(path, { end: bytes / 2 - 1 });
        yield Buffer.of(1);
        yield* createReadStream(path, { start: bytes / 2 });
      }, createWriteStream(draft));
      await rename(draft, path);
    },
  };
}

/** Go's sources. Its change is a line added to one file in a hundred. */
export function sourceTree(): Workload {
  const original = installSourceTree();
  return {
    name: 'source tree',
    async create(source) {
      execFileSync('cp', ['-R', original, source]);
    },
    async change(source) {
      const paths = [...(await sizesIn(source)).keys()].sort();
      for (const path of paths.filter((_, i) => i % EDITED_ONE_IN === 0))
        await appendFile(path, '// One more line.\n');
    },
    async rename(source) {
      await rename(join(source, 'cmd'), join(source, 'commands'));
      return (await sizesIn(join(source, 'commands'))).size;
    },
  };
}
