import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Makes `folder` a project that has the built package, and the example of docs/api.md as `file`. */
export async function writeExampleProject(
  folder: string,
  file: 'example.js' | 'index.html',
): Promise<void> {
  const language = file.split('.')[1];
  const page = await readFile(join(ROOT, 'docs/api.md'), 'utf8');
  const example = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(page)?.[1];
  if (!example) throw new Error(`docs/api.md has no ${language} example.`);
  await mkdir(join(folder, 'node_modules'), { recursive: true });
  await symlink(ROOT, join(folder, 'node_modules/strew'), 'junction');
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }');
  await writeFile(join(folder, file), example);
}
