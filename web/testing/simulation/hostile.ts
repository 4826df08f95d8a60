import { range } from '../../engine/util/lists.ts';
import { catalogOf, FORGERIES } from '../forger.ts';
import { collect, organise, repair, write } from './actors.ts';
import type { Device, Stage } from './stage.ts';

const DAY_MS = 86_400_000;

/**
 * A device with the key and append-only credentials writes what it likes, while the owner's go on
 * storing, collecting and repairing for most of a month. The owner then discards all of that.
 */
export async function playHostile(stage: Stage, writer: Device, collector: Device): Promise<void> {
  const { random } = stage.world;
  await Promise.all([write(stage, writer, 2), collect(stage, collector, 1)]);
  // All that the vault holds has aged, as the collector sees it.
  await stage.attempt(collector, (vault) => vault.refresh());
  age(collector, 40);
  await collect(stage, collector, 1);
  await stage.settle();
  const owner = await stage.open(stage.device('owner'));
  await owner.makeFolder('last good');
  const [{ id }] = await owner.history.list();
  const rewindLedger = stage.ledger.backup();

  stage.mayErase = false;
  const hostile: Device = { ...stage.device('hostile', writer.mishaps), isAppendOnly: true };
  const forged: string[] = [];
  hostile.onPut = (name) => {
    if (!stage.stores.some(({ objects }) => objects.has(name))) forged.push(name.split('/')[1]);
  };
  const attack = async (): Promise<void> => {
    for (const _ of range(0, random.between(1, 3))) {
      await stage.world.wait(stage.world.nature, random.between(1, 1500));
      await stage.attempt(hostile, async (vault) => {
        await vault.refresh();
        await FORGERIES[random.pick(Object.keys(FORGERIES))](catalogOf(hostile.cache));
        stage.count('forgeries');
      });
    }
  };
  await Promise.all([
    attack(),
    random.chance(0.6) && write(stage, writer, 1),
    random.chance(0.2) && organise(stage, stage.device('organiser'), 1),
    random.chance(0.2) && repair(stage, stage.device('repairer')),
    collect(stage, collector, 1),
  ]);
  age(collector, 29);
  await collect(stage, collector, 1);

  stage.calmDown();
  await stage.settle();
  const rescuer = await stage.open({ ...stage.device('rescuer'), options: { ignoreNewer: true } });
  await rescuer.history.discardAfter(id).catch(async (error) => {
    const [, ids] = /^Snapshots disagree.*: (.*)\.$/.exec(error.message) ?? [];
    if (!ids) throw error;
    // The owner knows which one has the files.
    const real = ids.split(', ').find((it) => !forged.some((hash) => hash.startsWith(it)));
    await rescuer.history.discardAfter(real);
    await rescuer.history.discardAfter(id);
    stage.count('choices between snapshots');
  });
  rewindLedger();
}

function age(device: Device, days: number): void {
  device.clockSkewMs += days * DAY_MS;
  device.running = undefined;
}
