import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { STREW_BIN } from '../../server/testing/node-process.ts';
import { megabytesPerSecond } from '../../web/lab/measure/statistics.ts';
import { checkSample, type SampleFile, type Workbench } from '../harness/workbench.ts';
import { Peak } from './peak-memory.ts';

const SAMPLE_MS = 50;

/** Speed and peak memory of "strew put" and "strew get", as name, value and unit. */
export async function measureCommands(
  bench: Workbench,
  file: SampleFile,
): Promise<[string, number, string][]> {
  const copy = join(bench.scratch, 'copy');
  const put = await watch(bench, ['put', file.path, 'from-command']);
  const get = await watch(bench, ['get', 'from-command', copy]);
  await checkSample(copy, file);
  return [
    ['command-put', megabytesPerSecond(file.bytes, put.milliseconds), 'MB/s'],
    ['command-get', megabytesPerSecond(file.bytes, get.milliseconds), 'MB/s'],
    ['command-peak-memory', Math.max(put.peak, get.peak), 'MB'],
  ];
}

async function watch(
  { scratch, tryOut }: Workbench,
  args: string[],
): Promise<{ milliseconds: number; peak: number }> {
  const vault = [
    '--providers',
    join(tryOut.data, 'providers.json'),
    '--cache',
    join(scratch, 'cache'),
  ];
  const startedAt = performance.now();
  const child = spawn(process.execPath, [STREW_BIN, ...args, ...vault], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(child, 'exit');
  const peak = new Peak(`"strew ${args[0]}"`);
  do if (child.pid) await peak.sample(child.pid);
  while (!(await Promise.race([exited, sleep(SAMPLE_MS)])));
  if (child.exitCode !== 0) throw new Error(`"strew ${args[0]}" failed.`);
  return { milliseconds: performance.now() - startedAt, peak: peak.value };
}
