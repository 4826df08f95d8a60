import { at, range, sum } from '../../web/engine/util/index.ts';
import { exactly, type Measurements, type Result } from '../harness/report.ts';
import { type Cost, DiskVault, resultsOf } from './disk-vault.ts';
import { FILE_BYTES, FILES_PER_FOLDER, folderOf, sourceOf, sourcesOf } from './fill.ts';
import { checkFile, type MemoryVault, store, withMemoryVault } from './memory-vault.ts';

const FILES_PER_STRIPE = 5;
const SMALL_PUTS = 70;
/** Before the repair, one provider loses one pack in so many. */
const PACKS_PER_LOSS = 100;
const TASKS = ['verify-quick', 'repair', 'gc'] as const;

interface Measured {
  costs: Record<(typeof TASKS)[number], Cost>;
  /** For each put, over all providers. */
  smallPutBytes: number[];
  results: Result[];
}

/** Maintenance and small changes in a vault of `files`, against one with a tenth of the files and stripes. */
export async function measureUpkeep(files: number): Promise<Measurements> {
  const [small, large] = [await measure(files / 10), await measure(files)];
  const worst = (field: keyof Cost): number =>
    Math.max(...TASKS.map((task) => large.costs[task][field] / small.costs[task][field]));
  return {
    results: [...small.results, ...large.results],
    ratios: {
      tenfoldUpkeepTime: worst('seconds'),
      tenfoldUpkeepMemory: worst('peak'),
      tenfoldSmallChangeBytes: sum(large.smallPutBytes) / sum(small.smallPutBytes),
      seventyPutsVs2MB: sum(large.smallPutBytes) / 2e6,
      largestPutVsHalfMB: Math.max(...large.smallPutBytes) / 0.5e6,
    },
  };
}

function measure(files: number): Promise<Measured> {
  const parameters = { files, stripes: files / FILES_PER_STRIPE };
  // A stripe has room for at least the longest chunk.
  const tuning = { stripeBytes: FILES_PER_STRIPE * FILE_BYTES, fixedChunkBytes: FILE_BYTES };
  return withMemoryVault(sourcesOf(files), tuning, async (filled) => {
    const costs = await maintain(filled, parameters);
    const smallPutBytes = await putSmallFiles(filled, files);
    const results = [
      ...TASKS.flatMap((task) => resultsOf(task, parameters, costs[task])),
      exactly('seventy-puts-write', parameters, sum(smallPutBytes) / 1e6, 'MB'),
      exactly('largest-put-writes', parameters, Math.max(...smallPutBytes) / 1e6, 'MB'),
    ];
    return { costs, smallPutBytes, results };
  });
}

/** Every stripe is tiny, so the collector copies and deletes them all. */
function maintain(
  { providers }: MemoryVault,
  { files, stripes }: { files: number; stripes: number },
): Promise<Measured['costs']> {
  return DiskVault.using(providers, async (disk) => {
    const verify = await disk.run<{ verdict: string; files: number; stripes: number }>(
      ['verify', '--quick'],
      (it) => it.verdict === 'sound' && it.files === files && it.stripes === stripes,
    );
    const packs = at(providers, 0).namesOf('packs');
    const lost = packs.filter((_, i) => i % PACKS_PER_LOSS === 0);
    for (const name of lost) await disk.lose(0, name);
    const repair = await disk.run<{ mendedPacks: number }>(
      ['repair'],
      (it) => it.mendedPacks === lost.length,
    );
    const gc = await disk.run<{ deletedPacks: number; remaining: string[] }>(
      ['gc'],
      (it) => it.deletedPacks === stripes * providers.length && it.remaining.length === 0,
    );
    await disk.checkFolder(folderOf(files - 1), FILES_PER_FOLDER);
    return { 'verify-quick': verify, repair, gc };
  });
}

/** One at a time, each into another folder. Gives the bytes that each put sent, snapshots included. */
async function putSmallFiles({ vault, providers }: MemoryVault, files: number): Promise<number[]> {
  const sources = range(0, SMALL_PUTS).map((i) => ({
    ...sourceOf(files + i),
    path: `${folderOf(Math.floor((i * files) / SMALL_PUTS))}/new-${i}.jpg`,
  }));
  const written = (): number => sum(providers.map(({ writtenBytes }) => writtenBytes));
  const sent: number[] = [];
  for (const source of sources) {
    const before = written();
    await store(vault, [source]);
    sent.push(written() - before);
  }
  for (const [i, { path }] of sources.entries()) await checkFile(vault, path, files + i);
  return sent;
}
