import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { openVault } from '../server/platform/api.ts';
import { LACKS_APACHE, startApache } from '../server/testing/webdav-servers.ts';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, MIB } from './support/files.ts';
import { OTHER_HOST } from './support/hosts.ts';
import { SetupPage } from './support/setup-page.ts';
import { expect, test } from './support/test.ts';

const PASSPHRASE = 'seven quiet herons fishing';

test('a vault on WebDAV is set up and used from the page, with the settings that the probe gives', async ({
  page,
  tryOut,
  makeFile,
}) => {
  test.skip(LACKS_APACHE, 'Apache is not installed.');
  const setup = new SetupPage(page);
  await page.goto(tryOut.origin);
  await page.getByRole('link', { name: 'Set up a new vault' }).click();

  let apache = await startApache();
  try {
    await setup.submit((await apache.createFolder()).config);
    await expect(setup.alert).toContainText('sends no CORS headers');
    await expectAccessible(page);
    await apache.close();
    apache = await startApache(await setup.alert.locator('pre').innerText());

    const { config } = await apache.createFolder();
    await setup.submit({ ...config, password: 'wrong' });
    await expect(setup.alert).toContainText('the password was refused');
    await setup.submit({ ...config, url: `${config.url}/typo` });
    await expect(setup.alert).toContainText('Correct the path');
    await setup.add(config);
    for (const _ of [2, 3]) await setup.add((await apache.createFolder()).config);
    await setup.press('Continue');
    await setup.press('Continue');
    await page.getByLabel('New passphrase').fill(PASSPHRASE);
    await page.getByLabel('The same again').fill(PASSPHRASE);
    const kit = await setup.finish();

    const drive = new DrivePage(page);
    const scan = randomBytes(3 * MIB);
    await drive.store(makeFile('scan.bin', scan));
    expect(await drive.digestOf('scan.bin')).toBe(digest(scan));
    const vault = await openVault(await readFile(kit, 'utf8'), { passphrase: PASSPHRASE });
    expect(await vault.list()).toMatchObject([{ name: 'scan.bin' }]);
    expect(await vault.verify()).toEqual({ verdict: 'sound', survives: 1 });
    await vault.close();
  } finally {
    await apache.close();
  }
});

test('an HTTPS page tries a plain HTTP provider, and explains that the browser blocks it', async ({
  page,
  tryOut,
  spareNode,
}) => {
  const origin = `https://${OTHER_HOST}`;
  await page.route(`${origin}/**`, async (route) => {
    const url = route.request().url().replace(origin, tryOut.origin);
    await route.fulfill({ response: await route.fetch({ url }) });
  });
  await page.goto(origin);
  await page.getByRole('link', { name: 'Set up a new vault' }).click();
  const { config } = await spareNode();
  const url = config.url.replace('127.0.0.1', OTHER_HOST);
  const tried = page.waitForEvent('console', (message) => message.text().includes(url));
  const setup = new SetupPage(page);
  await setup.submit({ ...config, url });
  await tried;
  await expect(setup.alert).toContainText('may not let an HTTPS page use a plain HTTP address');
});
