import { expect, onTestFinished, test } from 'vitest';
import { contentsOf, startDrive } from '../../testing/drive.ts';
import { store } from '../../testing/rig.ts';
import { Overlays } from '../state/overlays.ts';
import { Organiser } from './organiser.ts';

const FILES = { 'a.txt': 'a', 'Box/a.txt': 'other', 'Box/In/b.txt': 'b', 'In/c.txt': 'c' };

async function start(choice = 'keep-both') {
  const { vault, open } = await startDrive(FILES);
  onTestFinished(() => vault.close());
  const overlays = new Overlays();
  const asked: string[] = [];
  overlays.ask = async (render) => {
    const keys = render().props.clashes.map((it) => it.path + (it.type === 'folder' ? '/' : ''));
    asked.push(...keys);
    return new Map(keys.map((key) => [key, choice]));
  };
  const organiser = new Organiser(vault, overlays, new AbortController().signal, () => {});
  const entries = (...paths) => Promise.all(paths.map((path) => vault.get(path)));
  /** The current version of each file, once the queue is empty. */
  const settled = async () => {
    while (organiser.busy.get().size > 0) await new Promise((done) => setTimeout(done));
    const all = Object.entries(await contentsOf(vault));
    return Object.fromEntries(all.map(([path, text]) => [path, text.split('<')[0]]));
  };
  return { vault, open, organiser, toast: overlays.toast, asked, entries, settled };
}

test('a copy beside its original is numbered unasked, and other clashes ask', async () => {
  const { vault, organiser, asked, entries, settled } = await start();
  organiser.copyInto(await entries('a.txt', 'In'), '');
  organiser.copyInto(await entries('Box/In'), '');
  const copies = { 'a (2).txt': 'a', 'In (2)/c.txt': 'c', 'In (3)/b.txt': 'b' };
  expect(await settled()).toEqual({ ...FILES, ...copies });
  expect(asked).toEqual(['In/']);
  for (const onClash of [undefined, 'new-version']) {
    const copying = vault.copy([{ from: 'a.txt', to: 'a.txt' }], { onClash });
    await expect(copying).rejects.toThrow('cannot be copied onto itself');
  }
});

test('undo goes back step by step, also when it is asked for early or too often', async () => {
  const { vault, organiser, entries, settled } = await start();
  organiser.noteNewFolder(await vault.makeFolder('New'));
  organiser.copyInto(await entries('a.txt'), 'New');
  organiser.moveInto(await entries('In'), 'New');
  const moved = await settled();
  await organiser.rename(await vault.get('New'), 'Newer');
  organiser.trash(await entries('Box'));
  await Promise.all([organiser.undo(), organiser.undo()]);
  expect(await settled()).toEqual(moved);
  await Promise.all([1, 2, 3, 4, 5].map(organiser.undo));
  expect(await settled()).toEqual(FILES);
});

test.each(['moveInto', 'copyInto'])('what %s has merged is parted again', async (how) => {
  const { organiser, entries, settled } = await start('new-version');
  organiser[how](await entries('a.txt', 'In'), 'Box');
  expect(await settled()).toMatchObject({ 'Box/a.txt': 'a', 'Box/In/c.txt': 'c' });
  await organiser.undo();
  expect(await settled()).toEqual(FILES);
});

test('undo never takes what has been stored since', async () => {
  const { vault, open, organiser, toast, entries, settled } = await start('new-version');
  organiser.noteNewFolder(await vault.makeFolder('New'));
  organiser.moveInto(await entries('In'), 'Box');
  const merged = await settled();
  const other = await open();
  onTestFinished(() => other.close());
  const theirs = { 'Box/In/theirs.txt': 'x', 'New/theirs.txt': 'y' };
  await store(other, theirs);
  await organiser.undo();
  await settled();
  expect(String(toast.get().error)).toContain('changed again since');
  await organiser.undo();
  const { 'New/': _, ...files } = merged;
  expect(await settled()).toEqual({ ...files, ...theirs });
  expect(toast.get().text).toContain('not empty');
});
