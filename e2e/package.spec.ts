import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { minVersion, satisfies } from 'semver';
import { DrivePage } from './support/drive-page.ts';
import { digest } from './support/files.ts';
import { TryOut } from './support/strew.ts';
import { expect, test } from './support/test.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const QUIET = ['--no-audit', '--no-fund', '--prefer-offline'];

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(command, args, { cwd })).stdout;
}

/** Each gives what to pass to "npm install". */
const ORIGINS: Record<string, (scratch: string) => Promise<string>> = {
  async 'npm pack'(scratch) {
    const output = await run(ROOT, 'npm', 'pack', '--json', '--pack-destination', scratch);
    return join(scratch, JSON.parse(output)[0].filename);
  },

  /** Of the files as they are now, committed or not, with nothing built. */
  async 'a git URL'(scratch) {
    const repository = join(scratch, 'repository');
    const listing = await run(ROOT, 'git', 'ls-files', '-coz', '--exclude-standard');
    for (const path of listing.split('\0').filter((it) => it && existsSync(join(ROOT, it)))) {
      await cp(join(ROOT, path), join(repository, path));
    }
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@localhost'];
    await run(repository, 'git', 'init', '--quiet');
    await run(repository, 'git', 'add', '--all');
    await run(repository, 'git', ...author, 'commit', '--quiet', '--no-gpg-sign', '-m', 'Copy');
    return `git+${pathToFileURL(repository)}`;
  },
};

for (const [origin, prepare] of Object.entries(ORIGINS)) {
  // From a git URL, npm installs every tool and builds everything again.
  const tag = origin === 'a git URL' ? '@soak' : [];
  test(`installed globally from ${origin}, it serves the app and a file makes the round trip`, {
    tag,
  }, async ({ page, scratch, makeFile }) => {
    test.setTimeout(tag === '@soak' ? 900_000 : 180_000);
    const prefix = join(scratch, 'prefix');
    const install = ['install', '--global', '--prefix', prefix, '--engine-strict', ...QUIET];
    const source = await prepare(scratch);
    // The second time is an upgrade, which finds the package in its place.
    for (let times = tag === '@soak' ? 2 : 1; times > 0; times--) {
      await run(scratch, 'npm', ...install, source);
    }

    const program = join(prefix, 'bin', 'strew');
    const tryOut = await TryOut.start(join(scratch, 'data'), 3, program);
    try {
      const content = randomBytes(300_000);
      const drive = new DrivePage(page);
      await drive.open(tryOut.url);
      await drive.store(makeFile('sample.bin', content));
      expect(await drive.digestOf('sample.bin')).toBe(digest(content));
      await tryOut.run('verify');
    } finally {
      await tryOut.stop();
    }
    const probe = `console.log(typeof (await import('strew/engine')).openVault)`;
    expect(
      await run(join(prefix, 'lib'), process.execPath, '--input-type=module', '-e', probe),
    ).toBe('function\n');
  });
}

test('no package in the lock file asks for a later Node than Strew does', async () => {
  const { packages } = JSON.parse(await readFile(join(ROOT, 'package-lock.json'), 'utf8'));
  const ranges = Object.entries<{ engines?: { node?: string } }>(packages).map(
    ([name, it]) => [name, it.engines?.node ?? '*'] as const,
  );
  const oldest = String(minVersion(packages[''].engines.node));
  expect(ranges.filter(([, range]) => !satisfies(oldest, range))).toEqual([]);
});
