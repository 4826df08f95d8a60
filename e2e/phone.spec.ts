import type { Page } from '@playwright/test';
import { IS_SOAK } from '../web/testing/soak.ts';
import { DrivePage } from './support/drive-page.ts';
import { findLayoutFaults } from './support/layout-faults.ts';
import { halvedPhoto } from './support/photos.ts';
import { SetupPage } from './support/setup-page.ts';
import { expect, test } from './support/test.ts';

const PHONE = { width: 360, height: 740 };
const DESK = { width: 1280, height: 800 };
const SIZES = [
  { name: 'phone', viewport: PHONE, text: 16 },
  { name: 'phone at 200%', viewport: PHONE, text: 32 },
  ...(IS_SOAK ? [{ name: 'desk at 200%', viewport: DESK, text: 32 }] : []),
];
const TARGET_PIXELS = 44;
const PASSPHRASE = 'seven quiet herons fishing';
const LONG_NAME = 'Minutes of the annual general meeting, final version.txt';

/** Gives a function that measures the screen at each size, and adds what is wrong to `faults`. */
async function measurerOf(
  page: Page,
  faults: string[],
): Promise<(screen: string) => Promise<void>> {
  const devTools = await page.context().newCDPSession(page);
  const resize = async ({ viewport, text }: (typeof SIZES)[number]): Promise<void> => {
    await page.setViewportSize(viewport);
    // The browser's own setting, which media queries follow too.
    await devTools.send('Page.setFontSizes', { fontSizes: { standard: text } });
    await expect(page.locator('html')).toHaveCSS('font-size', `${text}px`);
    // Lists and charts follow a frame later.
    await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  };
  return async (screen) => {
    for (const size of SIZES.toReversed()) {
      await resize(size);
      const found = await page.evaluate(findLayoutFaults, TARGET_PIXELS);
      faults.push(...found.map((fault) => `${screen}, ${size.name}: ${fault}`));
    }
  };
}

test.use({ viewport: PHONE, hasTouch: true });

test('every screen has targets of 44 px, and holds together at 200% text', async ({
  page,
  tryOut,
  makeFile,
  spareNode,
}) => {
  await tryOut.put(`Club papers/This year/${LONG_NAME}`, 'minutes');
  await tryOut.put('Club papers/This year/Old.txt', 'old');
  await tryOut.put('Club papers/This year/Drafts/a.txt', 'a');
  await tryOut.put(
    'Club papers/This year/Lake.jpg',
    new Uint8Array(await halvedPhoto(page, { taken: '2024:09:01 12:00:00' }, 300)),
  );
  const faults: string[] = [];
  const measure = await measurerOf(page, faults);
  const drive = new DrivePage(page);
  const setup = new SetupPage(page);
  const showing = async (screen: string, text: string | RegExp): Promise<void> => {
    await expect(page.getByText(text).filter({ visible: true }).first()).toBeVisible();
    await measure(screen);
  };
  const dialog = async (screen: string, text: string | RegExp): Promise<void> => {
    await expect(drive.dialog).toContainText(text);
    await measure(screen);
    await page.keyboard.press('Escape');
    await expect(drive.dialog).toHaveCount(0);
  };
  const goTo = async (title: string): Promise<void> => {
    await drive.press('Pages and providers');
    await page.getByRole('navigation', { name: 'Views' }).getByText(title).click();
  };

  await drive.open(`${tryOut.url}&folder=Club papers/This year`);
  await showing('Files', '4 items');
  for (const layout of ['Grid', 'Timeline', 'List']) {
    await drive.press('Change the layout');
    await page.getByRole('menuitem', { name: layout }).click();
    await expect(page.getByRole('grid')).toContainText('Lake.jpg');
    if (layout !== 'List') await measure(layout);
  }
  await drive.press(`Actions for ${LONG_NAME}`);
  await showing('A menu', 'Copy to…');
  await page.keyboard.press('Escape');
  await showing('A selection', '1 selected');
  await drive.choose(LONG_NAME, 'Open');
  await dialog('A preview', 'minutes');
  await drive.choose(LONG_NAME, 'Rename');
  await dialog('Rename', 'Rename');
  await drive.choose(LONG_NAME, 'Copy to…');
  await dialog('Copy to', 'Drafts');
  await drive.choose(LONG_NAME, 'Versions');
  await dialog('Versions', '7 B');
  await drive.choose(LONG_NAME, 'Details');
  await showing('Details', 'Node 3');
  await page.keyboard.press('Alt+I');
  await drive.choose('Drafts', 'Share');
  await showing('Share', 'Create link');
  await drive.press('Create link');
  const link = await drive.dialog.getByRole('textbox', { name: 'Link' }).inputValue();
  await dialog('A new link', 'Done');
  await drive.pick(makeFile('Old.txt', 'newer'));
  await showing('A clash', 'is already there');
  await drive.answerClash('Keep both');
  await expect(drive.row('Old (2).txt')).toBeVisible();
  await drive.choose('Old.txt', 'Move to trash');
  await showing('A message and transfers', 'Undo');
  // By now it may have gone by itself.
  await page
    .getByLabel('Dismiss this message')
    .evaluateAll((all: HTMLElement[]) => all[0]?.click());
  await drive.finish();
  await drive.openPicker();
  await page.getByText('Set the layout yourself').click();
  await dialog('Protection', 'Set the layout');
  await drive.press('Save recovery kit');
  await dialog('The kit', 'kit');
  await page.getByRole('searchbox').fill('nowhere');
  await showing('A search', 'Nothing matches');
  await drive.press('Pages and providers');
  await showing('The drawer', 'Node 3');
  await page.keyboard.press('Escape');

  const pages = {
    'Shared links': 'Drafts',
    Trash: 'Old.txt',
    Storage: 'Secure RAID',
    Health: 'Node 3',
    Lab: 'Test this device',
    Settings: 'Pair a device',
    History: 'Just before',
  };
  for (const [title, text] of Object.entries(pages)) {
    await goTo(title);
    await expect(page.getByRole('main')).toContainText(text);
    for (const summary of await page.locator('main summary:visible').all()) await summary.click();
    await measure(title);
  }
  await page.getByRole('link', { name: 'Just before' }).first().click();
  await showing('The past', 'Old.txt');

  await page.goto(link);
  await showing('A link’s page', 'a.txt');
  await page.goto(tryOut.origin);
  await showing('Welcome', 'Set up a new vault');
  await page.getByRole('link', { name: 'Set up a new vault' }).click();
  for (const node of [await spareNode(), await spareNode()]) await setup.add(node.config);
  await measure('Providers');
  await setup.press('Continue');
  await showing('Losses', 'may be lost');
  await setup.press('Continue');
  await showing('Passphrase', 'Create the vault');
  for (const label of ['New passphrase', 'The same again'])
    await page.getByLabel(label).fill(PASSPHRASE);
  await setup.press('Create the vault');
  await showing('The new kit', 'Go to my files');
  await setup.saveKit();
  await showing('A real vault', 'Drop files or folders here');
  await goTo('Health');
  await showing('Its providers', 'Spare 2');
  await page.getByRole('main').getByRole('button', { name: /^Edit/ }).first().click();
  await dialog('A provider', 'Cancel');
  await goTo('Settings');
  await drive.press('Pair a device');
  await drive.press('Make a link');
  await dialog('Pairing', 'Show the code');
  await drive.press('Lock vault');
  await showing('Unlock', 'Unlock your vault');
  expect(faults).toEqual([]);
});
