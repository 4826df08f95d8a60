import { expect, test } from 'vitest';
import { utf8 } from '../engine/util/bytes.ts';
import { fileSource } from './file-source.ts';

async function readAll(files: File[]): Promise<string[]> {
  return Promise.all(
    files.map(async (file) => {
      const target = new Uint8Array(file.size);
      return fileSource(file.name, file)
        .read(0, target)
        .then(() => new TextDecoder().decode(target), String);
    }),
  );
}

/** As in a browser that does not notice a change on disk. */
function fileThatWas(size: number, content: string): File {
  return Object.defineProperty(new File([content], 'changed'), 'size', { value: size });
}

test('small files that are read together keep their own bytes', async () => {
  const texts = ['one', '', 'three', 'x'.repeat(200_000), 'five'];
  expect(await readAll(texts.map((text) => new File([text], 'f')))).toEqual(texts);
  const target = new Uint8Array(2);
  await fileSource('f', new File(['abcde'], 'f')).read(2, target);
  expect(target).toEqual(utf8('cd'));
});

test('files that have changed their length do not shift their neighbours', async () => {
  const between = new File(['middle'], 'f');
  const outcomes = await readAll([fileThatWas(4, 'ab'), between, fileThatWas(2, 'wxyz')]);
  expect(outcomes.slice(0, 2)).toEqual(['Error: it has become shorter', 'middle']);
});
