import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Browser } from '@playwright/test';
import { DrivePage } from '../../e2e/support/drive-page.ts';
import { TryOut } from '../../e2e/support/strew.ts';
import { MIB } from '../../web/engine/util/index.ts';

import { newUserPage } from './user-page.ts';

const NO_TIMEOUT = { timeout: 0 };

export interface Workbench {
  scratch: string;
  tryOut: TryOut;
}

export interface SampleFile {
  name: string;
  path: string;
  bytes: number;
  sha256: string;
}

/** A scratch folder and a real "strew up" with six nodes, for as long as `task` runs. */
export async function withWorkbench<Result>(
  task: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  const scratch = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  try {
    const tryOut = await TryOut.start(join(scratch, 'data'), 6);
    return await task({ scratch, tryOut }).finally(() => tryOut.stop());
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Of random bytes, so that a misplaced piece cannot go unnoticed. */
export async function writeSample(folder: string, bytes: number): Promise<SampleFile> {
  const name = 'sample.bin';
  const path = join(folder, name);
  const keystream = createCipheriv('aes-256-ctr', randomBytes(32), Buffer.alloc(16));
  const hash = createHash('sha256');
  const zeros = Buffer.alloc(MIB);
  await pipeline(
    function* () {
      for (let left = bytes; left > 0; left -= MIB) {
        const block = keystream.update(zeros.subarray(0, left));
        hash.update(block);
        yield block;
      }
    },
    createWriteStream(path, { flush: true }),
  );
  return { name, path, bytes, sha256: hash.digest('hex') };
}

export async function checkSample(copy: string, { sha256 }: SampleFile): Promise<void> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(copy, { highWaterMark: MIB }), hash);
  if (hash.digest('hex') !== sha256) throw new Error('The download has wrong bytes.');
}

export async function openDrive(browser: Browser, url: string): Promise<DrivePage> {
  const drive = new DrivePage(await newUserPage(browser));
  await drive.open(url);
  return drive;
}

/** Milliseconds from `start` until the page says that all n packs of every stripe are stored. */
export async function timeUpload(drive: DrivePage, start: () => Promise<void>): Promise<number> {
  const startedAt = performance.now();
  await start();
  // Not a locator: those poll ever more rarely, and would add up to half a second.
  await drive.page.waitForFunction(
    () => document.querySelector('.transfer:is([data-phase=done], [data-phase=failed])'),
    undefined,
    { polling: 20, ...NO_TIMEOUT },
  );
  const milliseconds = performance.now() - startedAt;
  const outcome = await drive.transfer.innerText();
  if (!/survives the loss of any 2/.test(outcome))
    throw new Error(`The upload fell short: ${outcome}`);
  await drive.finish();
  return milliseconds;
}

/** Milliseconds from the click until the browser has saved the file, which is then checked. */
export async function timeDownload(drive: DrivePage, file: SampleFile): Promise<number> {
  const button = drive.downloadButton(file.name);
  await button.waitFor();
  const started = drive.page.waitForEvent('download', NO_TIMEOUT);
  const startedAt = performance.now();
  await button.dispatchEvent('click');
  const download = await started;
  const path = await download.path();
  const milliseconds = performance.now() - startedAt;
  await checkSample(path, file);
  await download.delete();
  await drive.finish();
  return milliseconds;
}
