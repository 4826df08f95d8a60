import { randomBytes } from 'node:crypto';
import { digestFile, MIB } from './support/files.ts';
import { expect, test } from './support/test.ts';

/** Firefox ends a service worker that has had no event for 30 s. */
const LONGER_THAN_IDLE_LIMIT_MS = 36_000;

test('files of 256 KB and of 0 bytes make the round trip', async ({ drive, makeFile }) => {
  const files = [makeFile('small.bin', randomBytes(256_000)), makeFile('empty.bin', '')];
  await drive.store(files);
  await drive.switchNodes([1, 2], false);
  const digests = [await drive.digestOf('small.bin'), await drive.digestOf('empty.bin')];
  expect(digests).toEqual(files.map(digestFile));
});

test('a download that lasts over 30 s arrives whole', async ({
  slow: { drive, links },
  page,
  makeFile,
}) => {
  test.slow();
  const file = makeFile('long.bin', randomBytes(80 * MIB));
  await drive.store(file);
  links.bytesPerSecond = 3_000_000;
  const download = await drive.download('long.bin');
  links.bytesPerSecond = 20_000;
  await page.waitForTimeout(LONGER_THAN_IDLE_LIMIT_MS);
  await expect(drive.transfer).toContainText('Downloading');
  links.bytesPerSecond = Infinity;
  expect(digestFile(await download.path())).toBe(digestFile(file));
});
