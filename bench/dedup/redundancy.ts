import { mkdtemp, open, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NODE_PRIMITIVES, storeOf, withMirror } from '../../server/cli/mirror/disk.ts';
import { SHARED_BLOCK_BYTES } from '../../web/engine/format/index.ts';
import { keyringOf, Mirror } from '../../web/engine/mirror/index.ts';
import { type Bytes, randomBytes } from '../../web/engine/util/index.ts';
import { Random } from '../../web/testing/simulation/random.ts';
import { exactly, type Measurements, type Result } from '../harness/report.ts';
import { BlockCounter, redundantBlocks, sourceOf } from './content.ts';
import { Team } from './team.ts';

type Form = 'mirror' | 'scheme' | 'schemeOnNodes';

/** Lamassu's experiment: what is kept of files with repeated blocks, over what plain data would keep. */
export function measureRedundancy(bytes: number, percents: number[]): Promise<Measurements> {
  return Team.run(1, async (team) => {
    const random = new Random(2);
    const schemeBlockBytes = team.vault(0).k * SHARED_BLOCK_BYTES;
    const results: Result[] = [];
    const worst: Record<Form, number> = { mirror: 0, scheme: 0, schemeOnNodes: 0 };
    const report = (form: Form, percent: number, repeatBytes: number, ratio: number): void => {
      const parameters = { form, bytes, redundancyPercent: percent, repeatBytes };
      results.push(exactly('lamassu-beyond-plain', parameters, 100 * (ratio - 1), '%'));
    };
    for (const percent of percents) {
      const fileOf = (blockBytes: number) =>
        redundantBlocks(random, bytes, blockBytes, percent / 100);
      const mirror = await mirrorVsPlain(fileOf(SHARED_BLOCK_BYTES));
      const ratios = { mirror, ...(await schemeVsPlain(team, fileOf(schemeBlockBytes))) };
      for (const [form, ratio] of Object.entries(ratios) as [Form, number][]) {
        report(form, percent, form === 'mirror' ? SHARED_BLOCK_BYTES : schemeBlockBytes, ratio);
        worst[form] = Math.max(worst[form], ratio);
      }
    }
    // The scheme's limit: it cannot find repeats that are shorter than its own block.
    const percent = Math.max(...percents);
    const short = redundantBlocks(random, bytes, SHARED_BLOCK_BYTES, percent / 100);
    const { scheme: shortRepeats } = await schemeVsPlain(team, short);
    report('scheme', percent, SHARED_BLOCK_BYTES, shortRepeats);
    return {
      results,
      ratios: {
        lamassuMirrorVsPlain: worst.mirror,
        lamassuVsPlain: worst.scheme,
        lamassuOnNodesVsPlain: worst.schemeOnNodes,
        lamassuShortRepeatsVsPlain: shortRepeats,
      },
    };
  });
}

/** With parity set aside: plain data would need it too. The catalog counts against the scheme. */
async function schemeVsPlain(
  team: Team,
  file: Bytes,
): Promise<Omit<Record<Form, number>, 'mirror'>> {
  const { k, r } = team.vault(0);
  const plainBytes = (new BlockCounter().add(file).keptBytes * (k + r)) / k;
  const disks = new BlockCounter();
  const files = new Map([['file.bin', file]]);
  const folder = crypto.randomUUID();
  const before = await team.physical();
  team.onPut = (provider, bytes) => disks.add(bytes, provider);
  await team.store(0, folder, files, { scheme: 'lamassu' });
  team.onPut = undefined;
  await team.check(0, folder, files);
  const onNodes = (await team.physical()).bytes - before.bytes;
  return { scheme: disks.keptBytes / plainBytes, schemeOnNodes: onNodes / plainBytes };
}

async function mirrorVsPlain(file: Bytes): Promise<number> {
  const folder = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  try {
    const path = join(folder, 'file.bin');
    const keys = { inner: randomBytes(32), outer: randomBytes(32) };
    const keyring = await keyringOf([keys], NODE_PRIMITIVES);
    const handle = await open(path, 'w+');
    await Mirror.create(storeOf(handle), keyring, sourceOf('', file)).finally(() => handle.close());
    await withMirror(path, 'read', keyring, async (mirror) => {
      const parts = [];
      for await (const part of mirror.read()) parts.push(part.slice());
      if (!Buffer.concat(parts).equals(file)) throw new Error('The mirror has wrong bytes.');
    });
    const kept = new BlockCounter().add(await readFile(path));
    return kept.keptBytes / new BlockCounter().add(file).keptBytes;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
