import { readdirSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { range } from '../../../web/engine/util/lists.ts';
import { fileSource } from './file-source.ts';

test.runIf(process.platform === 'linux')('many reads at once hold few files open', async () => {
  const path = process.execPath;
  const source = fileSource(path, 'file', await stat(path, { bigint: true }));
  const countOpen = (): number => readdirSync('/proc/self/fd').length;
  const counts = [countOpen()];
  // A read first looks at its target's length, while its file is open.
  class Target extends Uint8Array {
    get length(): number {
      counts.push(countOpen());
      return this.byteLength;
    }
  }
  await Promise.all(range(0, 200).map(() => source.read(0, new Target(300_000))));
  const most = Math.max(...counts) - counts[0];
  expect(most).toBeGreaterThan(1);
  expect(most).toBeLessThan(100);
});
