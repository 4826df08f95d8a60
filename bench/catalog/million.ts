import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Suite } from '../harness/suite.ts';
import { DiskVault, resultsOf } from './disk-vault.ts';
import { contentOf, FILES_PER_FOLDER, folderOf, sourcesOf, TOP_FOLDERS } from './fill.ts';
import { withMemoryVault } from './memory-vault.ts';

export const millionSuite: Suite = {
  summary: 'opening, listing, a small put and gc in a vault of a million files',
  targets: {},

  run({ quick }) {
    const files = quick ? 20_000 : 1_000_000;
    const folder = folderOf(files / 2);
    return withMemoryVault(sourcesOf(files), {}, ({ providers }) =>
      DiskVault.using(providers, async (disk) => {
        const list = (path: string, length: number) =>
          disk.run<{ entries: unknown[] }>(['ls', path], (it) => it.entries.length === length);
        const name = `IMG_${files}.jpg`;
        await writeFile(join(disk.scratch, name), contentOf(files));
        const costs = {
          'open-with-no-cache': await list('/', TOP_FOLDERS),
          'list-folder': await list(folder, FILES_PER_FOLDER),
          'small-put': await disk.run<{ files: number }>(
            ['put', name, `${folder}/${name}`],
            (it) => it.files === 1,
          ),
          gc: await disk.run<{ remaining: string[] }>(['gc'], (it) => it.remaining.length === 0),
        };
        await disk.checkFolder(folder, FILES_PER_FOLDER + 1);
        const results = Object.entries(costs).flatMap(([task, cost]) =>
          resultsOf(task, { files }, cost),
        );
        return { results, ratios: {} };
      }),
    );
  },
};
