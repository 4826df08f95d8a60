import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest } from './support/files.ts';
import { expectToFitPhone } from './support/phone.ts';
import { runStrew } from './support/strew.ts';
import { expect, test } from './support/test.ts';

const PASSPHRASE = 'seven quiet herons fishing';
const readQrCode = createRequire(import.meta.url)('jsqr');

/** Reads the picture with another library than drew it. */
async function scan(picture: Locator): Promise<string> {
  const { pixels, size } = await picture.evaluate(async (image: HTMLImageElement) => {
    await image.decode();
    const svg = decodeURIComponent(image.src);
    const size = 4 * Number(/viewBox="0 0 (\d+)/.exec(svg)?.[1]);
    const canvas = new OffscreenCanvas(size, size).getContext(
      '2d',
    ) as OffscreenCanvasRenderingContext2D;
    canvas.drawImage(image, 0, 0, size, size);
    return { pixels: canvas.getImageData(0, 0, size, size).data.join(), size };
  });
  return readQrCode(Uint8ClampedArray.from(pixels.split(','), Number), size, size).data;
}

test('a phone is paired by a QR code and a typed code, which no server sees', async ({
  page,
  browser,
  tryOut,
  scratch,
}) => {
  test.slow();
  await tryOut.put('will.txt', 'All to the cat.');
  await runStrew(['passphrase', '--providers', tryOut.kit, '--cache', join(scratch, 'cache')], {
    STREW_NEW_PASSPHRASE: PASSPHRASE,
  });
  const desk = new DrivePage(page);
  await desk.openKit(tryOut.origin, tryOut.kit);
  await desk.unlock(PASSPHRASE);
  await desk.goTo('Settings');
  await desk.press('Pair a device');
  await desk.press('Make a link');
  const url = await scan(desk.dialog.getByRole('img', { name: 'QR code' }));
  await expect(desk.dialog.getByLabel('Link', { exact: true })).toHaveValue(url);
  await expect(desk.dialog).toContainText('Only this computer reaches');
  await expectAccessible(page);
  const withLink = await page.content();
  await desk.press('Show the code');
  const code = await desk.dialog.getByRole('status').innerText();
  expect(withLink).not.toContain(code);
  expect(await page.content()).not.toContain(url);
  await expectToFitPhone(page);

  const context = await browser.newContext();
  const sent: string[] = [];
  // What a server logs of a request.
  context.on('request', (request) =>
    sent.push(`${request.url().split('#')[0]} ${request.headers().referer}`),
  );
  const phone = new DrivePage(await context.newPage());
  await phone.page.goto(url.slice(0, -9));
  await expect(phone.page.getByRole('alert')).toContainText('The link is incomplete');
  await phone.page.goto(url);
  await expectToFitPhone(phone.page);
  await phone.page.getByLabel('Code').fill('0000-1111-2222-3333');
  await phone.press('Pair');
  await expect(phone.page.getByRole('alert')).toContainText('not the code');
  await expectAccessible(phone.page);
  await phone.page.getByLabel('Code').fill(code.toLowerCase());
  await phone.press('Pair');
  await phone.unlock(PASSPHRASE);
  await phone.page.setViewportSize({ width: 1280, height: 720 });
  expect(await phone.digestOf('will.txt')).toBe(digest('All to the cat.'));
  expect(phone.page.url()).not.toContain('pair');

  const later = new DrivePage(await context.newPage());
  await later.page.goto(tryOut.origin);
  await later.unlock(PASSPHRASE);
  await expect(later.names).toHaveText(['will.txt']);
  const stored = await later.page.evaluate(() => JSON.stringify(localStorage));
  for (const secret of [code, url.slice(-30), ...tryOut.nodes.map(({ token }) => token)]) {
    expect(sent.join() + stored).not.toContain(secret);
  }
  await context.close();
});
