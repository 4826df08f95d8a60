import { expect, test } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { createCoder } from '../transfer/coder.ts';
import { isSealedKit, KitSeal } from './kit-seal.ts';

const KIT = '{"providers":[{"token":"hunter2"}]}';
const LIGHT = { salt: '00'.repeat(16), memoryKiB: 8192, iterations: 1, parallelism: 1 };
const platform = {
  startWorker: () => ({ coder: createCoder(Promise.resolve(testCore())), stop() {} }),
};

const sealed = async (): Promise<string> =>
  (await KitSeal.create(platform, 'gr\u00fcn', LIGHT)).seal(KIT);

test('a sealed kit opens with its passphrase, however that is typed, and with no other', async () => {
  const text = await sealed();
  expect([isSealedKit(text), isSealedKit(KIT)]).toEqual([true, false]);
  expect(text).not.toContain(Buffer.from('hunter2').toString('hex'));
  const { kit, seal } = await KitSeal.open(platform, text, 'gru\u0308n');
  expect(Buffer.from(kit).toString()).toBe(KIT);
  const again = await KitSeal.open(platform, await seal.seal('changed'), 'gr\u00fcn');
  expect(Buffer.from(again.kit).toString()).toBe('changed');
  await expect(KitSeal.open(platform, text, 'grun')).rejects.toMatchObject({ code: 'passphrase' });
});

test.each<[string, (text: string) => string]>([
  ['asks for 4 GiB', (text) => text.replace('"memoryKiB":8192', '"memoryKiB":4194304')],
  ['asks for a million passes', (text) => text.replace('"iterations":1', '"iterations":1000000')],
  ['is cut short', (text) => text.slice(0, -9)],
])('one that %s is refused as damaged', async (_fault, spoil) => {
  const opening = KitSeal.open(platform, spoil(await sealed()), 'gr\u00fcn');
  await expect(opening).rejects.toMatchObject({ code: 'damaged' });
});

test('one from a later Strew is refused as such', async () => {
  const text = (await sealed()).replace('"version":1', '"version":2');
  expect(isSealedKit(text)).toBe(true);
  const opening = KitSeal.open(platform, text, 'gr\u00fcn');
  await expect(opening).rejects.toMatchObject({ code: 'newer-format' });
});
