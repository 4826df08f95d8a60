import { randomBytes } from 'node:crypto';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, MIB } from './support/files.ts';
import { expect, test } from './support/test.ts';

// Detection validates a probe for relaxed SIMD, then one for SIMD.
const BUILDS = [
  { refusedProbes: 0, words: 'relaxed SIMD', wasm: 'relaxed-simd_bg' },
  { refusedProbes: 1, words: 'SIMD', wasm: 'simd_bg' },
  { refusedProbes: 2, words: 'scalar', wasm: 'scalar_bg' },
];

for (const { refusedProbes, words, wasm } of BUILDS) {
  test(`the ${words} build is used where it is the best that runs`, async ({
    page,
    tryOut,
    makeFile,
  }) => {
    await page.addInitScript((refused) => {
      let probes = 0;
      const { validate } = WebAssembly;
      WebAssembly.validate = (bytes) => ++probes > refused && validate(bytes);
    }, refusedProbes);
    const drive = new DrivePage(page);
    await drive.open(tryOut.url);
    await drive.goTo('Settings');
    await expect(page.getByText(`by the ${words} kernel`)).toBeVisible();
    await page.getByLabel('Read from').selectOption('degraded');
    await drive.goTo('Files');

    const file = makeFile('data.bin', randomBytes(MIB));
    await drive.store(file);
    const loaded = await page
      .workers()[0]
      ?.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    expect(loaded).toEqual([wasm, 'zstd_bg'].map((it) => expect.stringContaining(`/${it}`)));
    expect(await drive.digestOf('data.bin')).toBe(digestFile(file));
  });
}
