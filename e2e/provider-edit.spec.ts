import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { rotateToken } from '../server/testing/nodes.ts';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest } from './support/files.ts';
import { expectToFitPhone } from './support/phone.ts';
import { SetupPage } from './support/setup-page.ts';
import { runStrew } from './support/strew.ts';
import { expect, test } from './support/test.ts';

test('tokens are rotated and a disk is swapped, with the vault open and with it shut', async ({
  page,
  context,
  tryOut,
  spareNode,
  scratch,
  makeFile,
}) => {
  test.slow();
  const [one, two, three] = [await spareNode(), await spareNode(), await spareNode()];
  const kit = makeFile(
    'kit.json',
    JSON.stringify({ providers: [one, two, three].map((it) => it.config) }),
  );
  const strew = (providers: string, ...args: string[]): Promise<string> =>
    runStrew([...args, '--providers', providers, '--cache', join(scratch, 'cache')]);
  await strew(kit, 'init', '--keyless');
  const drive = new DrivePage(page);
  const form = new SetupPage(page);
  const save = async (label: string, text: string): Promise<void> => {
    await drive.dialog.getByLabel(label).fill(text);
    await form.press('Test and save');
  };
  await drive.openKit(tryOut.origin, kit);
  await drive.store(makeFile('will.txt', 'All to the cat.'));

  await test.step('a node has a new disk, and so a new token', async () => {
    await one.stop();
    await rm(one.data, { recursive: true });
    const token = await rotateToken(one);
    await drive.refresh();
    await form.press('Fix Spare 1');
    await save('Token', two.config.token);
    await expect(drive.dialog).toContainText(/Credentials.*token/);
    await expectAccessible(page);
    await save('Token', token);
    await expect(drive.dialog).toContainText('refill it under Health');
    await form.press('Close');
    await drive.goTo('Health');
    await form.press('Refill Spare 1');
    await form.press('Refill and repair');
    await expect(page.getByRole('region', { name: 'Verify and repair' })).toContainText(
      'Repaired 1 pack',
    );
    await expect(drive.providers).toContainText('3 of 3 online');
  });

  await test.step('a tab with the old kit does not bring the old token back', async () => {
    const other = new DrivePage(await context.newPage());
    await other.openKit(tryOut.origin, kit);
    await expect(other.providers).toContainText('2 of 3 online');
    await other.page.close();
  });

  await test.step('two providers of one name are told apart', async () => {
    await form.press('Edit Spare 3');
    await save('Name', 'Spare 2');
    for (const { config } of [two, three])
      await expect(drive.providers).toContainText(`Spare 2 (${config.url})`);
    await expect(drive.providers).toContainText('3 of 3 online');
    await expect(drive.providers).toContainText('survive the loss of any one provider');
    await expect(page.getByRole('button', { name: 'Save the new kit' })).toBeVisible();
  });

  await test.step('a provider that could not be added need not be typed again', async () => {
    const [used] = tryOut.nodes;
    await form.press('Add a provider');
    await form.submit(used as typeof one.config);
    await expect(form.alert).toContainText('must be empty');
    await form.press('Add a provider');
    await expect(drive.dialog.getByLabel('Token')).toHaveValue(used?.token as string);
    await form.press('Cancel');
  });

  await test.step('too many are rotated for the vault to open', async () => {
    const tokens = [await rotateToken(one), await rotateToken(two), await rotateToken(three)];
    page.once('dialog', (leaving) => leaving.accept());
    await page.reload();
    await expect(page.getByRole('button', { name: 'Edit Spare 1' })).toBeVisible();
    await expectAccessible(page);
    await expectToFitPhone(page);
    for (const [i, name] of [
      'Spare 1',
      `Spare 2 (${two.config.url})`,
      `Spare 2 (${three.config.url})`,
    ].entries()) {
      await form.press(`Edit ${name}`);
      await save('Token', tokens[i] as string);
      await expect(drive.dialog).toHaveCount(0);
      if (i === 1)
        await expect(page.getByRole('heading', { name: 'Health', exact: true })).toBeVisible();
    }
    const saved = await (
      await drive.download(page.getByRole('button', { name: 'Save the new kit' }))
    ).path();
    for (const token of tokens) expect(readFileSync(saved, 'utf8')).toContain(token);
    expect(await strew(saved, 'verify')).toContain('is sound');
    await page.setViewportSize({ width: 1280, height: 720 });
    await drive.open(tryOut.origin);
    expect(await drive.digestOf('will.txt')).toBe(digest('All to the cat.'));
  });
});
