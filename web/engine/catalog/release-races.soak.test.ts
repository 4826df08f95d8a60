// The real release and today's engine work on one vault, while that is upgraded.

import { describe, expect, test } from 'vitest';
import { formatsIn } from '../../testing/memory-world.ts';
import {
  type Contents,
  contentsIn,
  RELEASED,
  release,
  releasedVault,
} from '../../testing/released-vault.ts';
import { store } from '../../testing/rig.ts';
import { createVault, openVault } from '../index.ts';

const today = { createVault, openVault };

interface Task {
  run(vault): Promise<unknown>;
  tuning?: object;
  /** What the vault holds once it has succeeded. */
  after: Contents;
}

const { kept, ...others } = RELEASED;
const TASKS: Record<string, Task> = {
  'stores a file': {
    run: (vault) => store(vault, { old: 'old' }),
    after: { ...RELEASED, old: ['old'] },
  },
  'moves a file, and makes a snapshot': {
    run: (vault) => vault.move([{ from: 'kept', to: 'moved' }]),
    tuning: { tailRecords: 1 },
    after: { ...others, moved: kept },
  },
  'collects and repacks': { run: (vault) => vault.gc(), after: RELEASED },
};

/** The engine, with its `from`th put or delete and all later ones held until `meanwhile` has ended. */
function holding(engine, from: number, meanwhile: () => Promise<unknown>) {
  let requests = 0;
  let held: Promise<unknown> | undefined;
  const hold = (send) => async (name, bytes) => {
    if (requests++ >= from) held ??= meanwhile();
    await held;
    return send(name, bytes);
  };
  const open = (platform, ...rest) => {
    const connect = (config) => {
      const provider = platform.connect(config);
      return { ...provider, put: hold(provider.put), delete: hold(provider.delete) };
    };
    return engine.openVault({ ...platform, connect }, ...rest);
  };
  return { openVault: open, held: () => held };
}

/** Whether the release has succeeded. It may only fail by refusing the new format. */
async function succeeds(vault, { run }: Task): Promise<boolean> {
  try {
    await run(vault);
    return true;
  } catch (error) {
    expect(error).toMatchObject({ code: 'newer-format' });
    return false;
  } finally {
    await vault.settled();
  }
}

async function upgrade(vault, now: boolean): Promise<void> {
  await store(vault, { added: 'added' });
  await vault.gc({ now });
}

/**
 * `isOvertaken`: a whole `gc` ran while the release's requests were on their way. A record that
 * arrives after its facts were purged looks like one that a forged snapshot hides, and is kept.
 */
async function expectIntact(world, { file, names }, task: Task, { isDone, isOvertaken, from }) {
  const at = `held from request ${from}`;
  const vault = await world.open(file);
  const { added, ...contents } = await contentsIn(vault);
  expect(added, at).toEqual(['added']);
  expect(isDone ? [task.after] : [task.after, RELEASED], at).toContainEqual(contents);
  const { left } = await vault.gc();
  expect(isOvertaken ? [[], [expect.stringMatching('does not agree')]] : [[]], at).toContainEqual(
    left,
  );
  expect(await vault.gc({ now: true }), at).toMatchObject({ left: [] });
  expect(formatsIn(world, names), at).toEqual([2]);
  const last = await world.open(file);
  expect(await contentsIn(last), at).toEqual({ ...contents, added });
  expect(await last.verify(), at).toMatchObject({ verdict: 'sound', faults: [] });
}

const CASES = Object.entries(TASKS).flatMap(([name, task]) => [
  [name, 'a snapshot', task, true] as const,
  [name, 'records alone', task, false] as const,
]);

describe.each(CASES)('while the release %s in a vault with %s', (_, __, task, hasSnapshot) => {
  test.each([false, true])('an upgrade at any request loses nothing (erasing: %s)', async (now) => {
    const start = await releasedVault({ hasSnapshot });
    const outcomes = new Set<boolean>();
    for (let from = 0; ; from++) {
      const world = start.world.copy();
      const engine = holding(release, from, async () => upgrade(await world.open(start.file), now));
      const old = await world.open(start.file, { engine, tuning: task.tuning });
      const isDone = await succeeds(old, task);
      if (!engine.held()) break;
      await engine.held();
      outcomes.add(isDone);
      await expectIntact(world, start, task, { isDone, isOvertaken: true, from });
    }
    expect(outcomes).toContain(true);
  });

  test('an upgrade that waits at any request loses nothing', async () => {
    const start = await releasedVault({ hasSnapshot });
    let isDone = true;
    let from = 0;
    // Once it refuses, it writes nothing more.
    for (; isDone; from++) {
      const world = start.world.copy();
      const old = await world.open(start.file, { engine: release, tuning: task.tuning });
      const engine = holding(today, from, () => succeeds(old, task));
      await upgrade(await world.open(start.file, { engine }), false);
      isDone = await engine.held();
      await expectIntact(world, start, task, { isDone, isOvertaken: false, from });
    }
    expect(from).toBeGreaterThan(3);
  });
});

test('a file that is restored while the release collects it is whole, or is reported', async () => {
  const start = await releasedVault({ hasSnapshot: false });
  const outcomes = new Set();
  const restore = async (vault) => {
    const removal = (await vault.history.list()).find(({ kind }) => kind === 'removed');
    const past = await vault.history.at(`before:${removal.id}`);
    const report = await vault.history.restore(past, [await past.get('removed')]);
    return ['lost', 'doubtful'].find((it) => report[it].includes('removed')) ?? 'restored';
  };
  for (let from = 0; ; from++) {
    const world = start.world.copy();
    const engine = holding(release, from, async () => restore(await world.open(start.file)));
    await succeeds(await world.open(start.file, { engine }), TASKS['collects and repacks']);
    if (!engine.held()) break;
    const outcome = await engine.held();
    outcomes.add(outcome);
    const vault = await world.open(start.file);
    if (outcome === 'doubtful') await vault.remove(await vault.get('removed'));
    expect(await contentsIn(vault), `held from request ${from}`).toEqual(
      outcome === 'restored' ? { ...RELEASED, removed: ['x'.repeat(100)] } : RELEASED,
    );
  }
  expect(outcomes).toEqual(new Set(['restored', 'doubtful', 'lost']));
});
