import type { ReleasedEngine } from '../release.ts';
import { collect, leaveGarbage, leaveTrash, organise, repair, write } from './actors.ts';
import type { Mishaps } from './link.ts';
import { type Device, type Stage, YEAR_MS } from './stage.ts';

/** Release 1 fills a vault, and goes on writing and collecting while another device upgrades it. */
export async function playUpgrade(
  stage: Stage,
  engine: ReleasedEngine,
  mishaps: Mishaps,
): Promise<void> {
  const { random } = stage.world;
  const released = (name: string, clockSkewMs = 0): Device => ({
    ...stage.device(name, mishaps, clockSkewMs),
    engine,
  });
  await stage.begin({ ...stage.device('founder'), engine });
  if (stage.habit.startsWithGarbage) await leaveGarbage(stage, released('predecessor'));
  const isOrganised = random.chance(0.25);
  if (isOrganised) await leaveTrash(stage, released('predecessor'));
  const writer = released('released writer');
  await write(stage, writer, random.between(1, 2));

  const collectorSkew = random.pick([0, 2 * YEAR_MS]);
  await Promise.all([
    write(stage, writer, 1),
    random.chance(0.5) && collect(stage, released('released collector', collectorSkew), 1),
    random.chance(0.1) && repair(stage, released('released repairer')),
    isOrganised && organise(stage, random.pick([released, stage.device.bind(stage)])('mover'), 1),
    write(stage, stage.device('writer', mishaps), random.between(1, 2)),
    random.chance(0.7) && collect(stage, stage.device('collector', mishaps, collectorSkew), 1),
  ]);
  await stage.attempt(stage.device('observer'), async ({ format }) =>
    stage.count('upgrades', Number(format === 2)),
  );
}
