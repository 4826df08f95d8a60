import type { Browser, Page } from '@playwright/test';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { SetupPage } from './support/setup-page.ts';
import type { TryOut } from './support/strew.ts';
import { expect, test } from './support/test.ts';

const [ONE, TWO, THREE] = ['seven quiet herons', 'eight loud ravens', 'nine idle swans'];

const heading = ({ page }: DrivePage, name: string) => page.getByRole('heading', { name });
const main = ({ page }: DrivePage) => page.getByRole('main');

async function remember(page: Page, tryOut: TryOut): Promise<DrivePage> {
  const drive = new DrivePage(page);
  await page.goto(tryOut.origin);
  await page.getByLabel('Remember it on this device').check();
  await page.getByLabel('Open a recovery kit').setInputFiles(tryOut.kit);
  await expect(drive.files).toBeVisible();
  return drive;
}

async function secondDevice(browser: Browser, tryOut: TryOut): Promise<DrivePage> {
  return remember(await browser.newPage(), tryOut);
}

async function newTab({ page }: DrivePage, tryOut: TryOut): Promise<DrivePage> {
  const tab = new DrivePage(await page.context().newPage());
  await tab.page.goto(tryOut.origin);
  return tab;
}

async function startChange(drive: DrivePage, passphrase: string): Promise<void> {
  await drive.page.getByRole('button', { name: /^(Set a passphrase|Change it)$/ }).click();
  for (const label of ['New passphrase', 'The same again'])
    await drive.page.getByLabel(label, { exact: true }).fill(passphrase);
  await drive.press('Set the passphrase');
}

test('a second device follows the passphrase, and a cancelled change says what holds', async ({
  page,
  browser,
  tryOut,
}) => {
  const first = await remember(page, tryOut);
  const second = await secondDevice(browser, tryOut);
  await first.goTo('Health');

  await test.step('one is set while the second device is open', async () => {
    await startChange(first, ONE);
    await expect(main(first)).toContainText('The new passphrase is set');
    await second.refresh();
    await second.press('Enter the new passphrase');
    await second.dialog.getByLabel('Passphrase').fill(ONE);
    await second.press('Use it here');
    await expect(main(second)).not.toContainText('The vault has a new passphrase');
    await second.press('Lock vault');
  });

  await test.step('a change is cancelled in time, and then too late', async () => {
    const stalled = page.waitForRequest('**/v1/list');
    await page.route('**/v1/list', () => {});
    await startChange(first, THREE);
    await stalled;
    await first.press('Cancel');
    await expect(first.dialog).toContainText('the old passphrase still holds');
    await page.unroute('**/v1/list');
    await first.press('Close');

    let cancelling: Promise<void> | undefined;
    await page.route('**/v1/**', async (route) => {
      const isRoot = route.request().headers()['strew-name']?.startsWith('roots/');
      if (isRoot) cancelling ??= first.press('Cancel');
      await cancelling;
      await route.continue();
    });
    await startChange(first, TWO);
    await expect(first.dialog).toContainText('The new passphrase is set, and only it opens');
    await page.unroute('**/v1/**');
    await first.press('Close');
  });

  await test.step('the locked device takes the kit', async () => {
    await second.unlock(TWO);
    await expect(second.page.getByRole('alert')).toContainText('newer than this browser’s copy');
    await expectAccessible(second.page);
    await second.page.getByLabel('Open the recovery kit').setInputFiles(tryOut.kit);
    await expect(main(second)).not.toContainText('changed or removed on another device');
    await second.unlock(TWO);
    await second.press('Lock vault');
  });

  await test.step('or it takes the earlier passphrase, and then the new one', async () => {
    await startChange(first, THREE);
    await expect(first.dialog).toHaveCount(0);
    await second.unlock(TWO);
    await expect(main(second)).toContainText('That was the earlier one');
    await second.unlock(THREE);
    await second.press('Lock vault');
  });

  await test.step('after a removal, the last passphrase opens it and says so', async () => {
    await first.press('Remove it');
    await first.press('Remove the passphrase');
    await expect(main(first)).toContainText('The vault is keyless now');
    await second.unlock(THREE);
    await expect(main(second)).toContainText('passphrase was removed');
    await second.page.reload();
    await expect(second.files).toBeVisible();
  });
  await second.page.close();
});

test('tabs agree, and an old kit is called out of date until it is renewed', async ({
  page,
  browser,
  tryOut,
  spareNode,
}) => {
  const second = await secondDevice(browser, tryOut);
  const early = new DrivePage(page);
  await early.openKit(tryOut.origin, tryOut.kit);
  await expect(early.files).toBeVisible();
  const first = await remember(await page.context().newPage(), tryOut);

  await test.step('a tab that was not asked to remember erases nothing', async () => {
    await page.reload();
    await expect(early.files).toBeVisible();
    const tab = await newTab(first, tryOut);
    await expect(tab.files).toBeVisible();
    await tab.page.close();
  });

  await first.goTo('Health');
  await first.press('Replace Node 3');
  await new SetupPage(first.page).submit((await spareNode()).config, 'Test and replace');
  await expect(main(first)).toContainText('The provider was replaced');
  await expect(early.providers).toContainText('Spare 1');
  await expect(early.providers).not.toContainText('Node 3');
  await first.page.reload();
  for (const tab of [first, early]) await expect(main(tab)).toContainText('is out of date');
  const saved = await first.download(first.page.getByRole('button', { name: 'Save the new kit' }));
  await expect(main(early)).not.toContainText('is out of date');

  await test.step('the second device says so, also after a reload', async () => {
    await second.refresh();
    await expect(main(second)).toContainText('it lacks 1 of the vault’s 3 providers');
    await second.page.reload();
    await second.goTo('Health');
    await expect(second.providers).toContainText('2 of 3 online');
    await expect(main(second)).toContainText('It may be healthy');
    await expect(second.page.getByRole('button', { name: /^Replace/ })).toHaveCount(2);
    const picker = second.page.getByLabel('Open the newest kit');
    await picker.setInputFiles(tryOut.kit);
    await expect(main(second)).toContainText('That kit is out of date too');
    await picker.setInputFiles(await saved.path());
    await expect(main(second)).not.toContainText('out of date');
    await second.page.reload();
    await expect(second.providers).toContainText('3 of 3 online');
    await second.page.close();
  });

  await test.step('closing it in one tab closes it in all', async () => {
    await first.press('Close vault');
    await first.press('Close and forget');
    await expect(heading(early, 'Open your vault')).toBeVisible();
    await page.reload();
    await expect(heading(early, 'Open your vault')).toBeVisible();
  });
});

test('a creation that the network cut off is finished, also after a reload', async ({
  page,
  tryOut,
  spareNode,
}) => {
  const nodes = [await spareNode(), await spareNode(), await spareNode()];
  const setup = new SetupPage(page);
  const fillIn = async (): Promise<void> => {
    for (const node of nodes) await setup.add(node.config);
    await setup.press('Continue');
    await setup.press('Continue');
    await page.getByRole('radio', { name: 'keyless' }).check();
  };
  await page.goto(`${tryOut.origin}/#setup=new`);
  await fillIn();
  // The three markers and one root get through.
  let puts = 0;
  const isNode = ({ origin }: URL): boolean => origin !== tryOut.origin;
  await page.route(isNode, (route) => {
    if (route.request().method() === 'PUT') puts += 1;
    return puts > 4 ? route.abort() : route.continue();
  });
  await setup.press('Create the vault');
  await expect(page.getByRole('main')).toContainText('Strew finishes what it began');
  await page.unroute(isNode);
  await page.reload();
  await fillIn();
  await page.route(isNode, () => {});
  await setup.press('Create the vault');
  await setup.press('Cancel');
  await expect(setup.alert).toContainText('It was cancelled');
  await page.unroute(isNode);
  await setup.press('Create the vault');
  await expect(page.getByRole('button', { name: 'Go to my files' })).toBeDisabled();
  await page.reload();
  await setup.saveKit();
  await expect(new DrivePage(page).providers).toContainText('3 of 3 online');
});
