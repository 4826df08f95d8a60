import { messageOf, type Vault } from '../../engine/index.ts';
import { subsets } from '../../engine/util/lists.ts';
import type { Stage } from './stage.ts';

/** Switches off as many providers as the vault claims to survive, and reads it all on a new device. */
export async function checkSurvival(stage: Stage, vault: Vault): Promise<void> {
  const { stores, world } = stage;
  // The damage stays, but a figure cannot foresee more.
  for (const store of stores) store.vice = undefined;
  if (world.random.chance(0.3) && !vault.readOnly) await vault.repair({ refill: true });
  const { survives } = await vault.verify();
  stage.count(`survival figures of ${Math.max(0, survives)}`);
  await checkLosses(stage, vault, survives);
}

/** All that `vault` reads must be there for a new device, with so many providers switched off. */
export async function checkLosses(stage: Stage, vault: Vault, survives: number): Promise<void> {
  const { ledger, stores, world } = stage;
  if (survives <= 0) return;
  const { readable } = await ledger.readAll(vault);
  const kit = stage.access.kit.filter((i) => !stores[i].isDown);
  const choices = [...subsets(kit.length, survives)];
  for (const lost of new Set([world.random.pick(choices), world.random.pick(choices)])) {
    const left = stores.map((store) => store.backup());
    for (const i of lost) left[kit[i]].isDown = true;
    const cause = await stage
      .open(stage.device('survivor'), left)
      .then((survivor) => ledger.readAll(survivor))
      .then(({ readable: still, failures }) => {
        const file = [...readable].find((it) => !still.has(it));
        return file && `${file.path} is lost. ${failures.join(' ')}`;
      }, messageOf);
    if (cause) throw new Error(`The vault was said to survive ${survives}, and did not: ${cause}`);
  }
}
