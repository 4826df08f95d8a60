import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import {
  LACKS_APACHE,
  LACKS_RCLONE,
  RCLONE,
  startApache,
} from '../server/testing/webdav-servers.ts';
import { DAY_MS } from '../web/engine/index.ts';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, MIB } from './support/files.ts';
import { test } from './support/host.ts';
import { SetupPage } from './support/setup-page.ts';
import { runStrew } from './support/strew.ts';
import { expect } from './support/test.ts';

const PASSPHRASE = 'seven quiet herons fishing';

test('a vault on five types of provider is set up, repairs itself, grows, and is read with two gone', async ({
  page,
  serve,
  garage,
  spareNode,
  scratch,
  makeFile,
}) => {
  test.skip(LACKS_APACHE || LACKS_RCLONE, 'Apache or rclone is not installed.');
  const apache = await startApache();
  try {
    const [disk, remote] = [join(scratch, 'disk'), join(scratch, 'remote')];
    const env = {
      PATH: [dirname(RCLONE ?? ''), process.env.PATH].join(delimiter),
      RCLONE_CONFIG: makeFile('rclone.conf', '[attic]\ntype = local\n'),
    };
    const [dav, node] = [await apache.createFolder(), await spareNode()];
    // Neither Apache nor the bucket sends CORS headers, so only the node is reached directly.
    const providers = [
      { type: 'folder', path: disk },
      dav.config,
      { type: 'rclone', remote: `attic:${remote}` },
      await garage.createBucket(),
      node.config,
    ] as const;
    const host = await serve(['--interval', '1'], env);
    const [setup, drive] = [new SetupPage(page), new DrivePage(page)];
    const content = randomBytes(MIB);
    const puts = new Set<string>();
    page.on('websocket', (socket) => socket.once('framereceived', () => puts.add(socket.url())));

    await page.goto(host.link);
    for (const config of providers) await setup.add(config);
    await setup.press('Continue');
    await page.getByLabel('may be lost').selectOption('Any 2 of the 5');
    await setup.press('Continue');
    await page.getByLabel('The kit alone').check();
    const kit = await setup.finish();
    expect(JSON.parse(readFileSync(kit, 'utf8')).providers).toEqual(providers);
    await drive.store(makeFile('photo.bin', content));
    expect([...puts]).toEqual([`${node.config.url.replace('http', 'ws')}/v1/socket`]);
    const strew = (...args: string[]): Promise<string> =>
      runStrew([...args, '--providers', kit, '--cache', join(scratch, 'cache')], env);
    await expect(async () => expect(await strew('status')).toContain('any 2 providers')).toPass();
    await page.goto('about:blank');

    await test.step('lost packs come back with no page open', async () => {
      for (const top of [dav.folder, remote].map((it) => join(it, 'packs'))) {
        const files = readdirSync(top, { recursive: true, withFileTypes: true });
        const packs = files.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
        const pack = packs.find((it) => readFileSync(it).length > MIB / 4) as string;
        const bytes = readFileSync(pack);
        rmSync(pack);
        await expect.poll(() => existsSync(pack)).toBe(true);
        expect(digest(readFileSync(pack))).toBe(digest(bytes));
      }
    });

    await test.step('it grows by a provider and is recoded', async () => {
      await drive.open(host.link);
      await drive.goTo('Health');
      await setup.press('Add a provider');
      await setup.submit({ type: 'folder', path: join(scratch, 'sixth') });
      await expect(page.getByText('The provider was added')).toBeVisible();
      const saving = page.waitForEvent('download');
      await setup.press('Save the new kit');
      await (await saving).saveAs(kit);
      await setup.press('Recode stored files');
      await page.getByLabel('Data shares').fill('4');
      await setup.press('Show what would move');
      await expect(page.getByRole('dialog')).toContainText('to aes-rs (k = 4, r = 2)');
      await setup.press('Recode');
      await expect(page.getByText('The stored files have their new protection')).toBeVisible();
      expect(JSON.parse(await strew('info', 'photo.bin', '--json')).coding.k).toBe(4);
      await page.goto('about:blank');
    });

    await test.step('the page and the command line read it without the folder and the node', async () => {
      renameSync(disk, `${disk}-unplugged`);
      await node.stop();
      await drive.open(host.pageLink);
      expect(await drive.digestOf('photo.bin')).toBe(digest(content));
      await strew('get', 'photo.bin', join(scratch, 'back'));
      expect(digest(readFileSync(join(scratch, 'back')))).toBe(digest(content));
    });
    await host.stop();
  } finally {
    await apache.close();
  }
});

test('three folders make a vault, whatever detours the set-up takes', async ({
  page,
  browser,
  serve,
  scratch,
  makeFile,
}) => {
  const host = await serve();
  const [setup, drive] = [new SetupPage(page), new DrivePage(page)];
  const heading = page.getByRole('heading', { level: 1 });
  const hostsKit = join(scratch, 'strew-host', 'kit.json');
  const foldersIn = (kit: string): string[] =>
    JSON.parse(readFileSync(kit, 'utf8')).providers.map((it: { path: string }) => it.path);
  page.on('dialog', (dialog) => dialog.accept());
  await page.goto(host.link);
  await setup.add({ type: 'folder', path: 'one' });
  await setup.add({ type: 'folder', path: join(scratch, 'two') });
  expect(page.url()).toBe(`${host.origin}/#setup=new`);
  await setup.submit({ type: 'folder', path: './one/' });
  await expect(setup.alert).toContainText('It is the same provider');
  await expectAccessible(page);

  await test.step('the Lab link and Back lose nothing', async () => {
    await page.getByLabel('Path').fill('three');
    await page.getByRole('link', { name: 'Lab' }).click();
    await expect(heading).toHaveText('What limits your transfers?');
    await page.goBack();
    await setup.press('Test and add');
    await expect(setup.added).toHaveCount(3);
    await setup.press('Continue');
    await page.getByLabel('Scheme').selectOption('aont-rs');
    await setup.press('Continue');
    await expect(heading).toHaveText('What should open it?');
    await page.goBack();
    await expect(page.getByLabel('Scheme')).toHaveValue('aont-rs');
    await page.goForward();
  });

  await test.step('neither Back nor a reload skips the kit', async () => {
    await page.getByLabel('New passphrase').fill(PASSPHRASE);
    await page.getByLabel('The same again').fill(PASSPHRASE);
    await setup.press('Create the vault');
    await expect(heading).toContainText('Now save its kit');
    await page.goBack();
    await expect(page).toHaveURL(`${host.origin}/#`);
    await expect(heading).toContainText('Now save its kit');
    await page.reload();
    await drive.unlock(PASSPHRASE);
    await expect(heading).toContainText('Now save its kit');
    const kit = await setup.saveKit();
    expect(foldersIn(kit)).toEqual(['one', 'two', 'three'].map((it) => join(scratch, it)));
    expect(readFileSync(hostsKit, 'utf8')).toBe(readFileSync(kit, 'utf8'));
  });
  await drive.store(makeFile('note.txt', 'a note'));

  await test.step('the host gets the passphrase only when it is given', async () => {
    await page.getByRole('button', { name: 'Give it the passphrase' }).click();
    await page.getByLabel('Passphrase', { exact: true }).fill(PASSPHRASE);
    await expectAccessible(page);
    await setup.press('Give it to the host');
    await expect(page.getByText('Nothing checks or repairs the vault')).toBeHidden();
    await drive.goTo('Health');
    await expect(page.getByRole('region', { name: 'Host' })).toContainText('in memory');
  });

  await test.step('a provider that the page adds reaches the host’s kit', async () => {
    await page.getByRole('button', { name: 'Add a provider' }).click();
    await setup.submit({ type: 'folder', path: 'four' });
    await expect(page.getByText('The provider was added')).toBeVisible();
    expect(foldersIn(hostsKit)).toHaveLength(4);
    const args = ['status', '--providers', hostsKit, '--cache', join(scratch, 'cache')];
    expect(await runStrew(args, { STREW_PASSPHRASE: PASSPHRASE })).toContain('any one provider');
  });

  await test.step('a folder that has moved is edited', async () => {
    const [old, moved] = [join(scratch, 'two'), join(scratch, 'moved')];
    renameSync(old, moved);
    await setup.press(`Edit ${old}`);
    await page.getByLabel('Path').fill('moved');
    await setup.press('Test and save');
    await expect(drive.dialog).toContainText('must be the full path');
    await page.getByLabel('Path').fill(moved);
    await setup.press('Test and save');
    await expect(drive.dialog).toHaveCount(0);
    expect(foldersIn(hostsKit)).toContain(moved);
    await expect(drive.providers).toContainText('4 of 4 online');
  });

  await test.step('a paired device borrows the folders, and cannot change the kit', async () => {
    await drive.goTo('Settings');
    await drive.press('Pair a device');
    await drive.press('Make a link');
    const url = await drive.dialog.getByLabel('Link', { exact: true }).inputValue();
    await expect(drive.dialog).not.toContainText('will not open');
    await drive.press('Show the code');
    const context = await browser.newContext();
    const [phone, later] = [
      new DrivePage(await context.newPage()),
      new DrivePage(await context.newPage()),
    ];
    await phone.page.goto(url);
    await phone.page.getByLabel('Code').fill(await drive.dialog.getByRole('status').innerText());
    await phone.press('Pair');
    await phone.unlock(PASSPHRASE);
    await expect(phone.names).toHaveText(['note.txt']);
    await later.page.goto(host.origin);
    await later.unlock(PASSPHRASE);
    expect(await later.digestOf('note.txt')).toBe(digest('a note'));
    const stored = await phone.page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
    expect(stored).not.toContain(host.link.split('set-up=')[1]);
    await context.close();
  });
});

test('a kit with a folder opens without it in any page, and with it through the host', async ({
  page,
  serve,
  spareNode,
  scratch,
  makeFile,
}) => {
  const [kit, disk] = [join(scratch, 'providers.json'), join(scratch, 'disk')];
  const nodes = [await spareNode(), await spareNode()].map(({ config }) => config);
  writeFileSync(kit, JSON.stringify({ providers: [{ type: 'folder', path: disk }, ...nodes] }));
  const strew = (...args: string[]): Promise<string> =>
    runStrew([...args, '--providers', kit, '--cache', join(scratch, 'cache')]);
  await strew('init', '--keyless');
  await strew('put', makeFile('note.txt', 'a note'));
  const host = await serve(['--providers', kit, '--interval', '1']);
  const drive = new DrivePage(page);
  const sidebar = page.locator('#sidebar');

  await drive.openKit(host.origin, kit);
  expect(await drive.digestOf('note.txt')).toBe(digest('a note'));
  await expect(sidebar).toContainText('only by the link of its "strew serve"');

  await page.goto(host.pageLink);
  await expect(sidebar).toContainText('survive the loss of any one provider');
  renameSync(disk, `${disk}-unplugged`);
  const alert = page.getByRole('status').filter({ hasText: 'Protection has dropped' });
  await expect(async () => {
    await drive.refresh();
    await expect(alert).toContainText('its folder is missing', { timeout: 1000 });
  }).toPass();
  await expectAccessible(page);
});

test('a page with no host offers a check when one is due', async ({ page, tryOut, makeFile }) => {
  await tryOut.run('put', makeFile('note.txt', 'a note'));
  await page.clock.install({ time: Date.now() + 8.5 * DAY_MS });
  await new DrivePage(page).open(tryOut.url);
  const offer = page.getByRole('status').filter({ hasText: 'A check is due' });
  await expect(offer).toContainText('has not been checked for 8 days');
  await expectAccessible(page);
  await offer.getByRole('button', { name: 'Check a sample now' }).click();
  await expect(page.getByText(/Last verified .* by sample: no damage/)).toBeVisible();
  await expect(offer).toBeHidden();
});
