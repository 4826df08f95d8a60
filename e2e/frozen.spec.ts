import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { BY_SCHEME, PASSPHRASE } from '../server/testing/frozen/contents.ts';
import { copyOfSet, hashList, SETS, serveNodes } from '../server/testing/frozen/sets.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, digestTree, unzip } from './support/files.ts';
import { expect, test } from './support/test.ts';

for (const set of SETS) {
  test(`the page opens the frozen set ${set}, reads every scheme with a node gone, and does not upgrade it`, async ({
    page,
    tryOut,
    scratch,
  }) => {
    const copy = await copyOfSet(set, scratch);
    const records = () => hashList(join(copy, 'nodes/node-2/tenants/private/records'));
    const before = await records();
    const served = await serveNodes(copy);
    try {
      const kit = join(scratch, 'kit.json');
      await writeFile(kit, JSON.stringify(await served.kit('passphrase-kit.json')));
      await served.nodes[0]?.close();
      const drive = new DrivePage(page);
      await drive.openKit(tryOut.origin, kit);
      await drive.unlock(PASSPHRASE);
      const zip = await (await drive.download('schemes')).path();
      const expected = Object.entries(BY_SCHEME).map(([path, [current]]) => [
        basename(path),
        digest(current.bytes),
      ]);
      expect(digestTree(join(unzip(zip, join(scratch, 'out')), 'schemes'))).toEqual(
        Object.fromEntries(expected),
      );
      await drive.goTo('Health');
      await page.getByRole('button', { name: 'Verify everything' }).click();
      await expect(page.getByText(/^Last verified/)).toBeVisible();
      expect(await records()).toBe(before);
    } finally {
      await served.close();
    }
  });
}
