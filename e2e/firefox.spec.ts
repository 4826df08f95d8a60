import { randomBytes } from 'node:crypto';
import { setCors } from '../server/src/testing/bucket.ts';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, MIB } from './support/files.ts';
import { SetupPage } from './support/setup-page.ts';
import { runStrew } from './support/strew.ts';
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

test('a vault on buckets works, with the CORS rule that the page gives', async ({
  page,
  tryOut,
  garage,
  makeFile,
}) => {
  const providers = [await garage.createBucket(), await garage.createBucket()] as const;
  const setup = new SetupPage(page);
  await page.goto(`${tryOut.origin}/#setup=new`);
  await setup.submit(providers[0]);
  const rules = JSON.parse(await setup.alert.locator('pre').innerText());
  for (const bucket of providers) await setCors(bucket, rules);
  const kit = makeFile('kit.json', JSON.stringify({ providers }));
  await runStrew(['init', '--keyless', '--providers', kit, '--cache', `${kit}-cache`]);

  const drive = new DrivePage(page);
  await drive.openKit(tryOut.origin, kit);
  const file = makeFile('photo.bin', randomBytes(MIB));
  await drive.store(file);
  expect(await drive.digestOf('photo.bin')).toBe(digestFile(file));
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
