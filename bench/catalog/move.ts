import type { Measurements } from '../harness/report.ts';
import { DiskVault, resultsOf } from './disk-vault.ts';
import { sourcesOf } from './fill.ts';
import { withMemoryVault } from './memory-vault.ts';

/** The files lie right in the folder, which takes the most memory. */
export function measureMove(files: number): Promise<Measurements> {
  const sources = [...sourcesOf(files)].map((it, i) => ({ ...it, path: `old/IMG_${i}.jpg` }));
  return withMemoryVault(sources, {}, ({ providers }) =>
    DiskVault.using(providers, async (disk) => {
      const cost = await disk.run<{ moved: unknown[] }>(
        ['mv', 'old', 'new'],
        ({ moved }) => moved.length === 1,
      );
      await disk.run<{ files: number }>(['info', 'new'], (it) => it.files === files);
      await disk.run<{ entries: unknown[] }>(['ls'], ({ entries }) => entries.length === 1);
      return {
        results: resultsOf('move-folder', { files }, cost),
        ratios: { movePeakMemoryVs300MB: cost.peak / 300 },
      };
    }),
  );
}
