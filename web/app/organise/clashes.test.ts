import { expect, onTestFinished, test } from 'vitest';
import { startDrive } from '../../testing/drive.ts';
import { store } from '../../testing/rig.ts';
import { clashSettler } from './clashes.tsx';

test('an upload asks once about each name that another file has, also when it is resumed', async () => {
  const { vault } = await startDrive({ old: 'theirs', stored: 'mine' });
  onTestFinished(() => vault.close());
  const answers = { old: 'skip', late: 'keep-both' };
  const asked: string[] = [];
  const overlays = {
    async ask(render) {
      const paths = render().props.clashes.map(({ path }) => path);
      asked.push(...paths);
      return new Map(paths.map((path) => [path, answers[path]]));
    },
  };
  const { size, modified } = await vault.get('stored');
  const sources = ['old', 'stored', 'late'].map((path) => ({ type: 'file', path, size, modified }));
  const settle = clashSettler(vault, overlays, true);
  const paths = async () =>
    (await settle(sources, new AbortController().signal)).map((it) => it.path);

  expect(await paths()).toEqual(['stored', 'late']);
  await store(vault, { late: 'from an upload that was ahead in the queue' });
  expect(await paths()).toEqual(['stored', 'late (2)']);
  expect(await paths()).toEqual(['stored', 'late (2)']);
  expect(asked).toEqual(['old', 'late']);
});
