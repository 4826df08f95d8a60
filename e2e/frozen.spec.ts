import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { BY_SCHEME, PASSPHRASE } from '../server/testing/frozen/contents.ts';
import { copyOfSet, SETS, serveNodes } from '../server/testing/frozen/sets.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, digestTree, unzip } from './support/files.ts';
import { expect, test } from './support/test.ts';

for (const set of SETS) {
  test(`the page opens the frozen set ${set}, and reads every scheme with a node gone`, async ({
    page,
    tryOut,
    scratch,
  }) => {
    const served = await serveNodes(await copyOfSet(set, scratch));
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
    } finally {
      await served.close();
    }
  });
}
