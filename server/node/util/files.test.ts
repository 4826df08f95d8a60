import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../testing/scratch.ts';
import { StoreFolder } from '../objects/store-folder.ts';

function pretendToBe(platform: string): void {
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
}

test.each([
  ['win32', 'EPERM', 'moved'],
  ['win32', 'ENOSPC', 'ENOSPC'],
  ['linux', 'EPERM', 'EPERM'],
])('on %s, a rename that twice fails with %s ends as %s', async (platform, code, outcome) => {
  const store = new StoreFolder(await scratchFolder());
  const failure = Object.assign(new Error(code), { code, syscall: 'rename' });
  const rename = vi.fn(async () => 'moved');
  rename.mockRejectedValueOnce(failure).mockRejectedValueOnce(failure);
  pretendToBe(platform);
  const moving = store.createIn(join(store.path, 'file'), rename);
  expect(await moving.catch((error) => error.code)).toBe(outcome);
});
