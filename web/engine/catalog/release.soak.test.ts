// What the real release makes of a vault that is upgraded, and today's engine of what it wrote.

import { describe, expect, test } from 'vitest';
import {
  configOf,
  formatsIn,
  lastingCache,
  MemoryWorld,
  statesDuring,
} from '../../testing/memory-world.ts';
import {
  contentsIn,
  leave,
  RELEASED,
  release,
  releasedVault,
} from '../../testing/released-vault.ts';
import { fetchFile, store } from '../../testing/rig.ts';

const SOUND = { verdict: 'sound', faults: [] };

describe.each([
  ['with a snapshot', true],
  ['with records alone', false],
])('a vault of format 1 %s', (_, hasSnapshot) => {
  test.each([
    ['a put', (vault) => store(vault, { first: 'first' })],
    ['a gc', (vault) => vault.gc({ now: true })],
    ['a change of passphrase', (vault) => vault.changePassphrase(undefined)],
    [
      'a discard',
      async (vault) => {
        const [last] = await vault.history.list();
        await vault.history.discardAfter(last.id);
      },
    ],
  ])('is whole to the release, or refused, wherever %s is killed', async (_, upgrade) => {
    const { world, file, names } = await releasedVault({ hasSnapshot });
    const vault = await world.open(file);
    const states = await statesDuring(world, () => upgrade(vault).then(() => vault.settled()));
    const refusals = [];
    for (const [i, { world }] of states.entries()) {
      const at = `killed at request ${i}`;
      const old = await world.open(file, { engine: release }).catch((error) => {
        expect(error.message, at).toMatch(/newer.*update Strew/i);
      });
      refusals.push(!old);
      if (old) {
        expect(old.problems, at).toEqual([]);
        expect(await old.gc(), at).toMatchObject({ left: [] });
        await old.repair();
        expect(await contentsIn(old), at).toEqual(RELEASED);
        await leave(old);
      }
      const next = await world.open(file);
      await store(next, { second: 'second' });
      expect(await next.repair(), at).toMatchObject({ remaining: [] });
      expect(await next.gc({ now: true }), at).toMatchObject({ left: [] });
      await leave(next);
      expect(formatsIn(world, names), at).toEqual([2]);
      const last = await world.open(file);
      const { first = ['first'], ...contents } = await contentsIn(last);
      expect({ first, ...contents }, at).toEqual({
        ...RELEASED,
        first: ['first'],
        second: ['second'],
      });
      expect(await last.verify(), at).toMatchObject(SOUND);
      await last.close();
    }
    // It is refused from one request on.
    expect(refusals).toEqual(refusals.toSorted());
    expect([refusals[0], refusals.at(-1)]).toEqual([false, true]);
  });

  test.each([
    ['gc', (old) => old.gc()],
    ['gc --accept-loss', (old) => old.gc({ acceptLoss: true })],
    ['repair', (old) => old.repair()],
    ['change of providers', (old) => old.changeProviders({ add: configOf('z') })],
  ])('is not changed by the %s of a release that had it open', async (_, task) => {
    const { world, file } = await releasedVault({ hasSnapshot });
    const old = await world.open(file, { engine: release });
    const vault = await world.open(file);
    await store(vault, { added: 'added' });
    await leave(vault);
    const changes = [];
    world.beforeChange = async (...change) => void changes.push(change);
    await expect(task(old)).rejects.toMatchObject({ code: 'newer-format' });
    expect(changes).toEqual([]);
  });

  test('opens with the passphrase that a release which had it open has set', async () => {
    const { world, file } = await releasedVault({ hasSnapshot });
    const old = await world.open(file, { engine: release });
    const vault = await world.open(file);
    await store(vault, { added: 'added' });
    await vault.gc({ now: true });
    await leave(vault);
    await old.changePassphrase('other');
    await leave(old);
    const last = await world.open(file, { passphrase: 'other' });
    expect(await contentsIn(last)).toEqual({ ...RELEASED, added: ['added'] });
    expect(await last.verify()).toMatchObject(SOUND);
  });

  test('opens from providers of before and after the upgrade, with a collection between', async () => {
    const { world, file, names } = await releasedVault({ hasSnapshot, k: 4, r: 2 });
    const before = world.copy();
    const vault = await world.open(file);
    await store(vault, { added: 'added' });
    await vault.settled();
    const upgraded = world.copy();
    await vault.gc();
    const collected = world.copy();
    await vault.trash.empty();
    expect(await vault.gc({ now: true })).toMatchObject({ repackedStripes: 1, left: [] });
    const { 'trash:draft': _, ...untrashed } = RELEASED;
    for (const [age, after, contents] of [
      ['upgraded', upgraded, RELEASED],
      ['collected', collected, RELEASED],
      ['erased', world, untrashed],
    ] as const) {
      for (let old = 1; old < names.length; old++) {
        const at = `${old} from before, the others ${age}`;
        const mixed = after.copy();
        mixed.restore(before, names.slice(0, old));
        const opened = await mixed.open(file);
        expect(String(await fetchFile(opened, 'kept')), at).toBe('kept');
        expect(String(await fetchFile(opened, 'notes/plan')), at).toBe('second');
        if (old <= 2)
          expect(await contentsIn(opened), at).toEqual({ ...contents, added: ['added'] });
        if (old >= 4) expect(await contentsIn(opened), at).toEqual(RELEASED);
      }
    }
  });

  test('opens again after the release has spread its cache over a restored backup', async () => {
    const { world, file, names } = await releasedVault({ hasSnapshot });
    const backup = world.copy();
    const cache = lastingCache();
    const old = await world.open(file, { engine: release, cache, tuning: { tailRecords: 1 } });
    await store(old, { lost: 'lost' });
    await leave(old);
    world.restore(backup, names);
    const again = await world.open(file, { engine: release, cache });
    await store(again, { later: 'later' });
    await leave(again);
    await expect(world.open(file, { engine: release }).then(contentsIn)).rejects.toMatchObject({
      code: 'too-few-providers',
    });

    const contents = { ...RELEASED, later: ['later'] };
    const vault = await world.open(file);
    expect(await contentsIn(vault)).toEqual(contents);
    await expect(vault.gc()).rejects.toThrow('--accept-loss');
    expect(await vault.gc({ acceptLoss: true })).toMatchObject({ left: [] });
    await store(vault, { last: 'last' });
    const last = await world.open(file);
    expect(await contentsIn(last)).toEqual({ ...contents, last: ['last'] });
    expect(await last.verify()).toMatchObject(SOUND);
  });
});

test('the release refuses a new vault from its first change on', async () => {
  const [world, file] = [new MemoryWorld(), { providers: [...'abc'].map(configOf) }];
  await (await world.create(file)).makeFolder('new');
  await expect(world.open(file, { engine: release })).rejects.toMatchObject({
    code: 'newer-format',
  });
});
