import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { at, range, sum } from '../../web/engine/util/index.ts';
import { median, summarize } from '../../web/lab/measure/statistics.ts';
import type { Result } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { installRestic } from './install.ts';
import {
  type Cost,
  checkSame,
  PROVIDERS,
  sizesIn,
  startRestic,
  startStrew,
  type Tool,
  withScratch,
} from './tools.ts';
import { largeFile, sourceTree, type Workload } from './workloads.ts';

type Stage = 'first' | 'unchanged' | 'change' | 'restore' | 'rename';

interface Sample extends Cost {
  workload: Workload['name'];
  stage: Stage;
  tool: Tool['name'];
  /** Of the objects that the run has left, in MB. */
  stored: number;
  /** Those of a renamed folder. */
  files: number;
}

const FIGURES = [
  ['time', 'seconds', 's'],
  ['processor-time', 'processorSeconds', 's'],
  ['peak-memory', 'peak', 'MB'],
  ['stored', 'stored', 'MB'],
] as const;

export const backupSuite: Suite = {
  summary: 'put and get on six folders beside restic: a large file, and a source tree',
  targets: {
    storedVsRestic: { atMost: 1.5 },
    storedRandomVsRestic: { atMost: 1.53 },
    unchangedVsRestic: 1,
    putVsRestic: 1,
    getVsRestic: 1,
    renamedBytesPerFile: { atMost: 100 },
    insertedVsFirst: { atMost: 0.03 },
  },
  async run({ quick }) {
    const restic = installRestic();
    const samples: Sample[] = [];
    for (const workload of [largeFile(quick), sourceTree()]) {
      for (const round of range(0, quick ? 1 : 5)) {
        console.error(`The ${workload.name}, round ${round + 1}…`);
        samples.push(...(await withScratch((it) => runRound(workload, restic, it, round))));
      }
    }
    return { results: resultsOf(samples), ratios: ratiosOf(samples) };
  },
};

/** The two take turns at each stage, and at going first. */
async function runRound(
  workload: Workload,
  restic: string,
  scratch: string,
  round: number,
): Promise<Sample[]> {
  const [source, copy] = [join(scratch, 'source'), join(scratch, 'copy')];
  await workload.create(source);
  const tools = [
    await startStrew(join(scratch, 'strew')),
    await startRestic(restic, join(scratch, 'restic')),
  ];
  if (round % 2 === 1) tools.reverse();
  const samples: Sample[] = [];
  const run = async (stage: Stage, files = 0): Promise<void> => {
    for (const tool of tools) {
      const before = await sizesIn(tool.store);
      const cost = await (stage === 'restore' ? tool.restore(copy) : tool.backUp(source));
      const added = [...(await sizesIn(tool.store))].filter(([path]) => !before.has(path));
      const stored = sum(added.map(([, size]) => size)) / 1e6;
      samples.push({ ...cost, workload: workload.name, stage, tool: tool.name, stored, files });
      if (stage !== 'restore') continue;
      checkSame(source, copy);
      await rm(copy, { recursive: true });
    }
  };
  await run('first');
  await run('unchanged');
  await workload.change(source);
  await run('change');
  await run('restore');
  if (workload.rename) await run('rename', await workload.rename(source));
  return samples;
}

function matching(samples: readonly Sample[], wanted: Partial<Sample>): Sample[] {
  const fields = Object.entries(wanted) as [keyof Sample, unknown][];
  return samples.filter((it) => fields.every(([name, value]) => it[name] === value));
}

function resultsOf(samples: readonly Sample[]): Result[] {
  return samples.flatMap((sample) => {
    const { workload, stage, tool } = sample;
    const rounds = matching(samples, { workload, stage, tool });
    if (rounds[0] !== sample) return [];
    return FIGURES.filter(([name]) => name !== 'stored' || stage !== 'restore').map(
      ([name, field, unit]) => ({
        name: `${stage}-${name}`,
        parameters: { workload, tool },
        ...summarize(rounds.map((it) => it[field])),
        unit,
      }),
    );
  });
}

function ratiosOf(samples: readonly Sample[]): Record<string, number> {
  const ratio = (field: 'seconds' | 'stored', above: Partial<Sample>, below: Partial<Sample>) => {
    const others = matching(samples, { ...above, ...below });
    return median(matching(samples, above).map((it, i) => it[field] / at(others, i)[field]));
  };
  const stored = (workload: Workload['name']): number =>
    ratio('stored', { workload, stage: 'first', tool: 'strew' }, { tool: 'restic' });
  const speed = (stage: Stage): number =>
    Math.min(
      ...(['large file', 'source tree'] as const).map((workload) =>
        ratio('seconds', { workload, stage, tool: 'restic' }, { tool: 'strew' }),
      ),
    );
  const renames = matching(samples, { stage: 'rename', tool: 'strew' });
  const inserted = { workload: 'large file', stage: 'change', tool: 'strew' } as const;
  return {
    storedVsRestic: stored('source tree'),
    storedRandomVsRestic: stored('large file'),
    unchangedVsRestic: speed('unchanged'),
    putVsRestic: speed('first'),
    getVsRestic: speed('restore'),
    renamedBytesPerFile: median(renames.map((it) => (1e6 * it.stored) / it.files / PROVIDERS)),
    insertedVsFirst: ratio('stored', inserted, { stage: 'first' }),
  };
}
