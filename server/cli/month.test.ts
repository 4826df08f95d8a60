import { randomBytes } from 'node:crypto';
import { appendFile, chmod, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { range } from '../../web/engine/util/lists.ts';
import { IS_SOAK } from '../../web/testing/soak.ts';
import { expectAlike, shell } from '../testing/cli/alike.ts';
import { writeTree } from '../testing/cli/trees.ts';
import { DISKS, vaultOnFolders } from '../testing/cli/vaults.ts';

const NIGHTS = IS_SOAK ? 30 : 4;
const MAIL_BYTES = (IS_SOAK ? 64 : 16) * 1_000_000;
const DAY_MS = 86_400_000;
const SHIFTED_CLOCK = fileURLToPath(new URL('../testing/cli/shifted-clock.cjs', import.meta.url));

function homeTree() {
  const tree = { 'mail/inbox': MAIL_BYTES, 'empty/': '', '.ssh/key': 400, log: 'started\n' };
  for (const i of range(0, 20)) tree[`photos 0/${i}.jpg`] = 200_000;
  for (const i of range(0, 100)) tree[`notes/${i % 7}/${i}.txt`] = `Note ${i}.\n`.repeat(200);
  return tree;
}

async function workOnDay(home: string, day: number): Promise<void> {
  const mail = await readFile(`${home}/mail/inbox`);
  const at = (day * 1_234_567) % mail.length;
  const parts = [mail.subarray(0, at), randomBytes(2000), mail.subarray(at)];
  await writeFile(`${home}/mail/inbox`, Buffer.concat(parts));
  await appendFile(`${home}/log`, `day ${day}\n`);
  await rename(`${home}/photos ${day - 1}`, `${home}/photos ${day}`);
  await writeTree(home, { [`photos ${day}/new ${day}.jpg`]: 200_000 });
  await rm(`${home}/notes/${day % 7}/${day}.txt`);
  await chmod(`${home}/notes/${day % 7}`, day % 2 ? 0o700 : 0o750);
  await rm(`${home}/latest`, { recursive: true, force: true });
  if (day % 3 === 0) await writeTree(home, { 'latest/draft': `draft ${day}` });
  else await symlink(`photos ${day}`, `${home}/latest`);
}

test.runIf(process.platform === 'linux')(
  'a home folder is stored nightly at little more than its size, and every night comes back',
  { timeout: 1_200_000 },
  async () => {
    const strew = await vaultOnFolders();
    const onDay = async (day, ...args) => {
      const env = { NODE_OPTIONS: `--require "${SHIFTED_CLOCK}"`, STREW_TEST_DAYS: String(day) };
      const { code, stderr } = await strew.with(env).start(...args).ended;
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    };
    await writeTree(strew.path('home'), homeTree());
    shell(strew, 'chmod -R go= home/.ssh; ln home/log home/mail/log');
    const nights = [];
    for (const day of range(0, NIGHTS)) {
      if (day > 0) await workOnDay(strew.path('home'), day);
      await onDay(day, 'put', 'home', '--delete');
      if (day % 7 === 3) await onDay(day, 'gc');
      nights.push(new Date(Date.now() + (day + 0.5) * DAY_MS).toISOString());
      shell(strew, `cp -a home night-${day}`);
    }

    const bytesIn = (folders) =>
      Number(
        shell(strew, `find ${folders} -type f -printf '%s\\n' | awk '{n += $1} END {print n}'`),
      );
    // Four and two: the parity alone makes it one and a half.
    expect(bytesIn(DISKS.join(' ')) / 1.5 / bytesIn('home')).toBeLessThan(1.25);
    for (const [day, time] of nights.entries()) {
      await onDay(NIGHTS, 'get', 'home', 'out', '--at', time, '--cache', 'new computer');
      expectAlike(strew, `night-${day}`, 'out');
      shell(strew, `rm -r out night-${day}`);
    }
  },
);
