import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Timing } from '../../../web/lab/measure/interleave.ts';
import { type Layout, pieceBytesOf } from '../../kernel/coder.ts';

const SOURCE = fileURLToPath(new URL('coders.c', import.meta.url));

const LIBRARIES = {
  'native-isa-l': ['-DWITH_ISAL', '-lisal'],
  'native-jerasure': ['-DWITH_JERASURE', '-I/usr/include/jerasure', '-lJerasure'],
};

export interface NativeCoder {
  name: string;
  /** MB/s of user data, one for each round. The parity is checked first. */
  timeEncoding(layout: Layout, timing: Timing): number[];
}

/** Builds, in `folder`, those whose library is installed, and names the others. */
export function buildNativeCoders(folder: string): NativeCoder[] {
  return Object.entries(LIBRARIES).flatMap(([name, flags]) => {
    const program = join(folder, name);
    if (spawnSync('cc', ['-O2', '-o', program, SOURCE, ...flags]).status !== 0) {
      console.error(`Skipped ${name}: it needs a C compiler, and the library with its headers.`);
      return [];
    }
    const timeEncoding: NativeCoder['timeEncoding'] = (layout, { rounds, sampleMs }) => {
      const args = [layout.k, layout.r, pieceBytesOf(layout), rounds, sampleMs].map(String);
      return execFileSync(program, args, { encoding: 'utf8' }).trim().split('\n').map(Number);
    };
    return { name, timeEncoding };
  });
}
