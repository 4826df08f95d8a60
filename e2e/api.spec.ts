import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { servePage } from '../bench/harness/serve-page.ts';
import { writeExampleProject } from '../server/testing/api-project.ts';
import { expect, test } from './support/test.ts';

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
    await page.getByLabel('Providers file').setInputFiles(tryOut.kit);
    await page.getByLabel('Files', { exact: true }).setInputFiles(makeFile('sample.bin', content));
    await expect(page.getByRole('status')).toHaveText('Stored sample.bin');
  } finally {
    await served.close();
  }
  expect(content.equals(await tryOut.get('sample.bin'))).toBe(true);
});
