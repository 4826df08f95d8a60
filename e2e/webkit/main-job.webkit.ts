import { randomBytes } from 'node:crypto';
import { subscribe } from 'node:diagnostics_channel';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { inlinePlatform } from '../../bench/harness/inline-platform.ts';
import { thumbnailOf } from '../../web/engine/index.ts';
import { openVault } from '../../web/engine/open.ts';
import { digest, digestFile, digestTree, MIB, unzip, writeTree } from '../support/files.ts';
import { pdfDocument, wavSound } from '../support/media.ts';
import { jpegStart } from '../support/photos.ts';
import { SlowLinks } from '../support/slow-links.ts';
import { type NodeEntry, runStrew } from '../support/strew.ts';
import { test, type WebKit } from './webkit.ts';

const PASSPHRASE = 'seven quiet herons fishing';
const LARGE = randomBytes(40 * MIB + 1);
const TEXT = Array.from({ length: 60_000 }, (_, i) => `Line ${i} of the café’s minutes\n`).join('');

/** 1800 by 1200 pixels, red on the left and blue on the right. */
async function halvedPhoto(webkit: WebKit, orientation: number): Promise<Buffer> {
  const url = await webkit.evaluate('/html', () => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 1800, height: 1200 });
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    for (const [i, colour] of ['red', 'blue'].entries()) {
      context.fillStyle = colour;
      context.fillRect(i * 900, 0, 900, 1200);
    }
    return canvas.toDataURL('image/jpeg');
  });
  const jpeg = Buffer.from(url.slice(url.indexOf(',') + 1), 'base64');
  return Buffer.concat([
    jpegStart({ taken: '2021:03:04 10:00:00', orientation }),
    jpeg.subarray(2),
  ]);
}

/** Its size, and the colours of its top right and bottom right corners. */
async function describePicture(image: HTMLImageElement): Promise<string> {
  await image.decode();
  const context = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;
  context.drawImage(image, 0, 0, 9, 9);
  const corners = [1, 7].map((y) => {
    const [red = 0, , blue = 0] = context.getImageData(7, y, 1, 1).data;
    return (red - blue > 200 && 'red') || (blue - red > 200 && 'blue') || 'grey';
  });
  return `${image.naturalWidth}x${image.naturalHeight} ${corners.join(' ')}`;
}

function bytesIn(folder: string): number {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((path) => statSync(join(folder, path), { throwIfNoEntry: false }))
    .reduce((sum, it) => sum + (it?.isFile() ? it.size : 0), 0);
}

const links = new SlowLinks();
test.afterEach(() => links.close());

test('set-up, uploads, downloads, previews, photos and a link', async ({
  webkit,
  tryOut,
  spareNode,
  scratch,
}) => {
  const nodes = [await spareNode(), await spareNode(), await spareNode()] as const;
  const entries = nodes.map((node) => node.config as NodeEntry);
  await links.open(entries, join(scratch, 'links.json'));
  const { providers } = JSON.parse(readFileSync(join(scratch, 'links.json'), 'utf8'));
  const stored = (): number => nodes.reduce((sum, node) => sum + bytesIn(node.data), 0);
  let sentByHttp = 0;
  subscribe('http.server.request.start', (message) => {
    const { headers } = (message as { request: IncomingMessage }).request;
    sentByHttp += Number(headers['content-length'] ?? 0);
  });
  const finish = async (): Promise<void> => {
    await webkit.find('//*[@data-phase="done"][not(//*[@data-phase!="done"])]');
    await webkit.press('Clear finished');
  };
  await webkit.goTo(tryOut.origin);
  const files = {
    'large.bin': LARGE,
    'minutes.txt': TEXT,
    'empty.bin': '',
    'sound.wav': wavSound(3),
    'paper.pdf': pdfDocument(2, ''),
    'wide.jpg': await halvedPhoto(webkit, 1),
    'upright.jpg': await halvedPhoto(webkit, 6),
  };
  const folder = writeTree(join(scratch, 'in'), files);
  const store = async (...names: string[]): Promise<void> => {
    await webkit.fill('Upload files', names.map((name) => join(folder, name)).join('\n'));
    await finish();
  };

  const kit = await test.step('set up a vault, and save its kit', async () => {
    await webkit.press('Set up a new vault');
    for (const { url, token } of providers) {
      await webkit.click('//label[contains(., "Strew node")]');
      await webkit.fill('Address', url);
      await webkit.fill('Token', token);
      await webkit.press('Test and add');
      await webkit.find(`//*[@aria-label="Added providers"][contains(., "${url}")]`);
    }
    await webkit.press('Continue');
    await webkit.find('//label[contains(., "may be lost")]');
    await webkit.press('Continue');
    await webkit.fill('New passphrase', PASSPHRASE);
    await webkit.fill('The same again', PASSPHRASE);
    await webkit.press('Create the vault');
    const path = await webkit.download('Save the recovery kit', 'strew-recovery-kit.json');
    await webkit.press('Go to my files');
    await webkit.press('New folder');
    await webkit.fill('Name', 'Album\uE007');
    await webkit.press('Album');
    return path;
  });
  const strew = (...args: string[]): Promise<string> =>
    runStrew([...args, '--providers', kit, '--cache', join(scratch, 'cache')], {
      STREW_PASSPHRASE: PASSPHRASE,
    });

  await test.step('a large file goes through WebSockets, and text is compressed', async () => {
    await store('large.bin');
    const before = stored();
    expect(before).toBeGreaterThan(1.5 * LARGE.length);
    expect(sentByHttp).toBeGreaterThan(0);
    expect(sentByHttp).toBeLessThan(before / 2);
    await store('minutes.txt');
    expect(stored() - before).toBeLessThan(TEXT.length / 2);
    await store('empty.bin', 'sound.wav', 'paper.pdf', 'wide.jpg', 'upright.jpg');
  });

  await test.step('the upload stores thumbnails, though no grid has been shown', async () => {
    const vault = await openVault(
      await inlinePlatform(),
      { providers },
      { passphrase: PASSPHRASE },
    );
    const withThumbnails = async (): Promise<string[]> => {
      await vault.refresh();
      const entries = await vault.list({ path: 'Album' });
      return entries
        .filter((it) => it.type === 'file' && thumbnailOf(it)?.size)
        .map((it) => it.name);
    };
    await expect
      .poll(withThumbnails)
      .toEqual(['upright.jpg', 'wide.jpg'])
      .finally(() => vault.close());
  });

  await test.step('the command line reads the same bytes, with the saved kit', async () => {
    await strew('get', 'Album', join(scratch, 'out'));
    expect(digestTree(join(scratch, 'out'))).toEqual(digestTree(folder));
  });

  await test.step('previews', async () => {
    await webkit.click('//td//bdi[.="minutes.txt"]');
    await webkit.find('//dialog[contains(., "Line 7 of the café’s minutes")]');
    await webkit.press('Close the preview');
    await webkit.click('//td//bdi[.="paper.pdf"]');
    await webkit.find('//dialog//li[.//canvas][contains(., "Page 1")]');
    await webkit.press('Close the preview');
    await webkit.click('//td//bdi[.="sound.wav"]');
    const length = (): Promise<number> =>
      webkit.evaluate('//dialog//audio', (it: HTMLAudioElement) => it.duration);
    await expect.poll(length).toBe(3);
    await webkit.press('Close the preview');
    await webkit.click('//td//bdi[.="upright.jpg"]');
    expect(await webkit.evaluate('//dialog//img', describePicture)).toBe('1200x1800 red blue');
    await webkit.press('Close the preview');
  });

  await test.step('downloads after unlocking, with a node switched off', async () => {
    await nodes[0].stop();
    await webkit.goTo(tryOut.origin);
    await webkit.fill('Passphrase', PASSPHRASE);
    await webkit.press('Unlock');
    await webkit.press('Album');
    for (const [name, content] of Object.entries(files)) {
      expect(digestFile(await webkit.download(`Download ${name}`, name)), name).toBe(
        digest(content),
      );
      await finish();
    }
    await nodes[0].start();
  });

  await test.step('a cancelled download fails in the browser too', async () => {
    const path = join(webkit.downloads, 'large.bin');
    const bytesBefore = bytesIn(webkit.downloads);
    links.bytesPerSecond = MIB;
    await webkit.press('Download large.bin');
    await expect.poll(() => bytesIn(webkit.downloads)).toBeGreaterThan(bytesBefore + MIB);
    links.bytesPerSecond = 20_000;
    await webkit.press('Cancel');
    links.bytesPerSecond = Infinity;
    await expect.poll(() => existsSync(`${path}.failed`)).toBe(true);
    expect(existsSync(path)).toBe(false);
  });

  const expectThumbnails = async (): Promise<void> => {
    const tile = (name: string): Promise<string> =>
      webkit.evaluate(
        `//*[@role="gridcell"][contains(., "${name}") or *[@aria-label="${name}"]]//img`,
        describePicture,
      );
    expect(await tile('wide.jpg')).toBe('384x256 blue blue');
    expect(await tile('upright.jpg')).toBe('256x384 red blue');
  };

  await test.step('the photo grid, and the timeline', async () => {
    await webkit.press('Grid');
    await expectThumbnails();
    await webkit.press('Timeline');
    await webkit.find('//*[@role="rowheader"][.="March 2021"]');
    await webkit.press('List');
  });

  await test.step('a link to the folder', async () => {
    await webkit.press('Files');
    await webkit.press('Actions for Album');
    await webkit.press('Share');
    await webkit.press('Create link');
    const link = '//input[@aria-label="Link"]';
    await webkit.goTo(await webkit.evaluate(link, (it: HTMLInputElement) => it.value));
    await webkit.press('Show as a gallery');
    await expectThumbnails();
    const zip = await webkit.download('Download all', 'Album.zip');
    expect(digestTree(join(unzip(zip, join(scratch, 'zip')), 'Album'))).toEqual(digestTree(folder));
  });
});
