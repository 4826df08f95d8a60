import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { servePage } from '../bench/harness/serve-page.ts';
import { writeExampleProject } from '../server/testing/api-project.ts';
import { expect, test } from './support/test.ts';

test.use({ nodeCount: 3 });

test('the manual’s page, bundled from the built package, stores a file', async ({
  page,
  scratch,
  tryOut,
  makeFile,
}) => {
  const project = join(scratch, 'project');
  await writeExampleProject(project, 'index.html');
  const served = await servePage(pathToFileURL(project));
  const content = randomBytes(100_000);
  try {
    await page.goto(served.url);
    await page.getByLabel('Providers file').setInputFiles(join(tryOut.data, 'providers.json'));
    await page.getByLabel('Files', { exact: true }).setInputFiles(makeFile('sample.bin', content));
    await expect(page.getByRole('status')).toHaveText('Stored sample.bin');
  } finally {
    await served.close();
  }
  await tryOut.run('get', 'sample.bin', join(scratch, 'back'));
  expect(content.equals(await readFile(join(scratch, 'back')))).toBe(true);
});
