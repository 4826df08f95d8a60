import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { StoreFolder } from '../../server/node/objects/store-folder.ts';
import { STREW_BIN } from '../../server/testing/node-process.ts';
import type { ObjectName } from '../../web/engine/format/index.ts';
import { exactly, type Result } from '../harness/report.ts';
import { contentOf } from './fill.ts';
import type { MemoryProvider } from './memory-vault.ts';

const REPORT_USAGE = fileURLToPath(new URL('report-usage.cjs', import.meta.url));

export interface Cost {
  /** Of processor time, on all threads. */
  seconds: number;
  /** Resident memory, in MB. */
  peak: number;
}

/** A copy of a vault in folders, for the real command to work on. Its cache starts empty. */
export class DiskVault {
  readonly scratch: string;

  static async using<Value>(
    providers: readonly MemoryProvider[],
    task: (copy: DiskVault) => Promise<Value>,
  ): Promise<Value> {
    const copy = new DiskVault(await mkdtemp(join(tmpdir(), 'strew-bench-')));
    try {
      await copy.#fill(providers);
      return await task(copy);
    } finally {
      await rm(copy.scratch, { recursive: true, force: true });
    }
  }

  private constructor(scratch: string) {
    this.scratch = scratch;
  }

  async #fill(providers: readonly MemoryProvider[]): Promise<void> {
    for (const [i, { objects }] of providers.entries()) {
      const folder = this.#folderOf(i);
      mkdirSync(folder.path);
      await folder.mark();
      for (const [name, bytes] of objects) {
        const path = folder.pathOf(name);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, bytes);
      }
    }
    const configs = providers.map((_, i) => ({ type: 'folder', path: this.#folderOf(i).path }));
    writeFileSync(join(this.scratch, 'providers.json'), JSON.stringify({ providers: configs }));
  }

  #folderOf(provider: number): StoreFolder {
    return new StoreFolder(join(this.scratch, `provider-${provider}`));
  }

  lose(provider: number, name: ObjectName): Promise<void> {
    return rm(this.#folderOf(provider).pathOf(name));
  }

  /** Fails unless the command succeeds, and `isRight` accepts its JSON. */
  async run<Output>(args: string[], isRight: (output: Output) => boolean): Promise<Cost> {
    const vault = ['--providers', 'providers.json', '--cache', 'cache', '--json'];
    const child = spawn(
      process.execPath,
      ['--require', REPORT_USAGE, STREW_BIN, ...args, ...vault],
      {
        cwd: this.scratch,
        stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
      },
    );
    const [output, cost] = await Promise.all([
      text(child.stdout as Readable),
      text(child.stdio[3] as Readable),
      once(child, 'exit'),
    ]);
    if (child.exitCode !== 0 || !isRight(JSON.parse(output)))
      throw new Error(`"strew ${args.join(' ')}" went wrong: ${output.slice(0, 2000)}`);
    return JSON.parse(cost);
  }

  /** Fetches a folder of files from `sourceOf`, and compares their bytes. */
  async checkFolder(path: string, files: number): Promise<void> {
    const target = await mkdtemp(join(this.scratch, 'fetched-'));
    await this.run<{ files: number }>(['get', path, target], (it) => it.files === files);
    const found = await readdir(target, { recursive: true });
    let sound = 0;
    for (const name of found) {
      const index = /IMG_(\d+)\.jpg$/.exec(name)?.[1];
      if (index && contentOf(Number(index)).equals(await readFile(join(target, name)))) sound += 1;
    }
    if (sound !== files) throw new Error(`"${path}" is not as it was stored.`);
  }
}

export function resultsOf(name: string, parameters: Result['parameters'], cost: Cost): Result[] {
  return [
    exactly(`${name}-processor-time`, parameters, cost.seconds, 's'),
    exactly(`${name}-peak-memory`, parameters, cost.peak, 'MB'),
  ];
}
