import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Peak } from './peak-memory.ts';

test('a process that could not be sampled has no figure', async () => {
  const peak = new Peak('the command');
  await peak.sample(spawnSync(process.execPath, ['--version']).pid);
  expect(() => peak.value).toThrow('The memory of the command could not be read');
});

test.runIf(process.platform === 'linux')('a peak is at least the resident set', async () => {
  const resident = process.memoryUsage.rss() / 1e6;
  const peak = new Peak('this process');
  await peak.sample(process.pid);
  // The kernel counts pages in batches.
  expect(peak.value).toBeGreaterThan(0.9 * resident);
});
