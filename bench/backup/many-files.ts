import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { at, range } from '../../web/engine/util/index.ts';
import { exactly } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { type Cost, checkSame, startStrew, withScratch } from './tools.ts';

const FILES_IN_FOLDER = 50;
const FOLDERS_IN_FOLDER = 100;
const STAGES = ['put', 'unchanged', 'get'] as const;
const FLAT = { atMost: 1.25 };

type Costs = Record<(typeof STAGES)[number], Cost>;

export const manyFilesSuite: Suite = {
  summary: 'the peak memory of put and get, at 100,000 files on disk and at a million',
  targets: { putMemoryGrowth: FLAT, unchangedMemoryGrowth: FLAT, getMemoryGrowth: FLAT },
  async run({ quick }) {
    const sizes = quick ? [50_000, 150_000] : [100_000, 1_000_000];
    const costs: Costs[] = [];
    for (const files of sizes) costs.push(await withScratch((it) => costsOf(files, it)));
    return {
      results: STAGES.flatMap((stage) =>
        sizes.flatMap((files, i) => {
          const { seconds, processorSeconds, peak } = at(costs, i)[stage];
          return [
            exactly(`${stage}-time`, { files }, seconds, 's'),
            exactly(`${stage}-processor-time`, { files }, processorSeconds, 's'),
            exactly(`${stage}-peak-memory`, { files }, peak, 'MB'),
          ];
        }),
      ),
      ratios: Object.fromEntries(
        STAGES.map((it) => [`${it}MemoryGrowth`, at(costs, 1)[it].peak / at(costs, 0)[it].peak]),
      ),
    };
  },
};

async function costsOf(files: number, scratch: string): Promise<Costs> {
  console.error(`${files.toLocaleString('en')} files…`);
  const [source, copy] = [join(scratch, 'source'), join(scratch, 'copy')];
  for (const i of range(0, files / FILES_IN_FOLDER)) {
    const folder = join(source, `year ${Math.floor(i / FOLDERS_IN_FOLDER)}`, `day ${i}`);
    mkdirSync(folder, { recursive: true });
    for (const j of range(0, FILES_IN_FOLDER))
      writeFileSync(join(folder, `note ${j}.txt`), randomBytes(100).toString('hex'));
  }
  const strew = await startStrew(join(scratch, 'strew'));
  const put = await strew.backUp(source);
  const unchanged = await strew.backUp(source);
  const get = await strew.restore(copy);
  checkSame(source, copy);
  return { put, unchanged, get };
}
