import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { keysIn, setCors } from '../server/testing/bucket.ts';
import { schemeById } from '../web/engine/schemes/registry.ts';
import { at } from '../web/engine/util/lists.ts';
import { expectAccessible } from './support/axe.ts';
import { dumpStorage } from './support/browser-storage.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, MIB, writeTree } from './support/files.ts';
import { OTHER_HOST } from './support/hosts.ts';
import { SetupPage } from './support/setup-page.ts';
import { expect, test, watchForFaults } from './support/test.ts';

const PASSPHRASE = 'seven quiet herons fishing';

test('a passphrase vault on nodes and buckets, from set-up to a new device', async ({
  page,
  context,
  browser,
  tryOut,
  garage,
  spareNode,
  scratch,
}) => {
  const [one, two] = [await garage.createBucket(), await garage.createBucket()];
  const attic = { ...one, prefix: 'strew/home', name: 'Hayloft' };
  const nodes = [await spareNode(), await spareNode()] as const;
  const setup = new SetupPage(page);
  const drive = new DrivePage(page);
  const addresses: string[] = [];
  page.on('framenavigated', (frame) => addresses.push(frame.url()));
  await context.addInitScript(() => {
    const { now } = Date;
    Date.now = () => now() - 3_600_000;
  });
  await page.goto(tryOut.origin);
  await page.getByRole('link', { name: 'Set up a new vault' }).click();

  await test.step('a bucket without CORS gives the rule to paste', async () => {
    await setup.submit({ ...attic, secretAccessKey: 'wrong' });
    await expect(setup.alert).toContainText('Copy the access key');
    await setup.submit(attic);
    await expect(setup.alert).toContainText('has no CORS rule');
    await expectAccessible(page);
    const [rule] = JSON.parse(await setup.alert.locator('pre').innerText());
    for (const flaw of [{ ExposeHeaders: ['Date'] }, { AllowedMethods: ['GET'] }]) {
      await setCors(two, [{ ...rule, ...flaw }]);
      await setup.submit(two);
      await expect(page.getByRole('button', { name: 'Test and add' })).toBeVisible();
      await expect(setup.alert).toContainText('has no CORS rule');
    }
    for (const bucket of [attic, two]) {
      await setCors(bucket, [rule]);
      await setup.add(bucket);
    }
    await expect(setup.added.first()).toContainText('1 h 0 min behind');
    expect(await keysIn(two)).toEqual([]);
  });

  for (const node of nodes) await setup.add(node.config);
  await setup.press('Continue');
  await page.getByLabel('may be lost').selectOption('Any 2 of the 4');
  await setup.press('Continue');
  await page.getByLabel('New passphrase').fill(PASSPHRASE);
  await page.getByLabel('The same again').fill(`${PASSPHRASE}!`);
  await setup.press('Create the vault');
  await expect(setup.alert).toContainText('The two passphrases differ');
  await page.getByLabel('The same again').fill(PASSPHRASE);
  await page.getByLabel('Remember the kit on this device').check();
  const kit = await setup.finish();

  const scan = randomBytes(3 * MIB);
  await drive.drop(writeTree(join(scratch, 'Diagnoses'), { 'biopsy.bin': scan }));
  await drive.finish();
  await page.getByRole('link', { name: 'Diagnoses' }).click();
  expect(await drive.digestOf('biopsy.bin')).toBe(digest(scan));
  await drive.finish();

  await test.step('the browser keeps no credential or name in the clear', async () => {
    const kept = `${await dumpStorage(page)} ${addresses}`;
    expect(kept).toContain('strew-kit');
    const secrets = [
      ...[PASSPHRASE, 'Diagnoses', 'biopsy', attic.name, attic.prefix],
      ...[attic, two].flatMap((it) => [it.bucket, it.endpoint, it.accessKeyId, it.secretAccessKey]),
      ...nodes.flatMap(({ config }) => [config.url, config.token]),
    ].flatMap((text) => [text, Buffer.from(text).toString('hex')]);
    expect(secrets.filter((secret) => kept.includes(secret))).toEqual([]);
  });

  await test.step('locking closes it in every tab', async () => {
    const other = new DrivePage(await context.newPage());
    await other.page.goto(tryOut.origin);
    await other.unlock('not the passphrase');
    await expect(other.page.getByRole('alert')).toContainText('The passphrase is wrong');
    await other.unlock(PASSPHRASE);
    await other.page.getByRole('button', { name: 'Lock vault' }).click();
    await expect(page.getByRole('heading', { name: 'Unlock your vault' })).toBeVisible();
    await other.page.close();
    await setup.press('Open another vault');
    await setup.press('Go back to it');
    await drive.unlock(PASSPHRASE);
    await expect(drive.downloadButton('Diagnoses')).toBeVisible();
  });

  await test.step('a new device reads it from the buckets alone', async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    const device = new DrivePage(await browser.newPage());
    const faults = await watchForFaults(device.page.context());
    await device.openKit(tryOut.origin, kit);
    await device.unlock(PASSPHRASE);
    await device.page.getByRole('link', { name: 'Diagnoses' }).click();
    expect(await device.digestOf('biopsy.bin')).toBe(digest(scan));
    expect(await dumpStorage(device.page)).not.toContain(two.secretAccessKey);
    expect(faults).toEqual([]);
    await device.page.close();
  });
});

test('from the try-out to a keyless vault, past the usual mistakes', async ({
  drive,
  page,
  tryOut,
  spareNode,
  makeFile,
}) => {
  const [first, ...rest] = [await spareNode(), await spareNode(), await spareNode()] as const;
  const setup = new SetupPage(page);
  await page.getByRole('link', { name: 'Set up a real vault' }).click();
  await setup.submit({ ...first.config, url: 'node.example' });
  await expect(setup.alert).toHaveText('Address must start with http:// or https://.');
  await first.stop();
  await setup.submit(first.config);
  await expect(setup.alert).toContainText('Not reachable');
  await first.start();
  await setup.add(first.config);
  await expect(page.getByRole('button', { name: 'Continue' })).toBeDisabled();
  await setup.submit({ ...first.config, url: first.config.url.replace('127.0.0.1', OTHER_HOST) });
  await expect(setup.alert).toContainText('It is the same provider as');
  await setup.submit(at(tryOut.nodes, 0));
  await expect(setup.alert).toContainText('It already holds a vault');
  for (const node of rest) await setup.add(node.config);

  await setup.press('Continue');
  await page.getByLabel('Scheme').selectOption('chacha-rs');
  await expectAccessible(page);
  await setup.press('Continue');
  await page.getByRole('radio', { name: 'keyless' }).check();
  await setup.finish();
  await drive.store(makeFile('plan.txt', 'Leave the try-out.'));

  await page.reload();
  await expect(drive.downloadButton('plan.txt')).toBeVisible();
  await expect(drive.providers).toContainText('3 of 3 online');
  await expect(page.getByRole('region', { name: 'Protection' })).toContainText(
    schemeById('chacha-rs').title,
  );
  // Which also shows that the search of the storage can find something.
  expect(await dumpStorage(page)).toContain(first.config.token);
});
