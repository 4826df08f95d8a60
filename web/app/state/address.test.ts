import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startDrive } from '../../testing/drive.ts';

const location = { hash: '' };
const write = vi.fn((_state, _title, link) => Object.assign(location, { hash: link }));
vi.stubGlobal('addEventListener', () => {});
const address = await import('./address.ts');

beforeEach(() => {
  vi.stubGlobal('location', location);
  vi.stubGlobal('history', { pushState: write, replaceState: write });
});

function use(vault, keyless) {
  address.forgetSealedNames();
  address.sealNamesWith(() => ({ keyless, addressSeal: vault.addressSeal }));
}

test('sealed names open on another device, and in no other vault', async () => {
  const { vault, open } = await startDrive();
  const [device, { vault: stranger }] = [await open(), await startDrive()];
  onTestFinished(() => Promise.all([vault, device, stranger].map((it) => it.close())));
  const folder = 'Taxes & <b>/caf\udce9 #1+';
  for (const keyless of [true, false]) {
    use(vault, keyless);
    address.goTo(address.linkToFolder(folder));
    address.goTo(address.linkToSearch('biopsy '));
    expect(location.hash).not.toContain('biopsy');
    expect(location.hash.includes('Taxes')).toBe(keyless);
    use(device, keyless);
    expect(['folder', 'search'].map(address.readAddressPart)).toEqual([folder, 'biopsy ']);
  }
  use(stranger, false);
  expect(['folder', 'search'].map(address.readAddressPart)).toEqual(['', '']);
});

test('a held key stays under Safari’s limit on history, and the last address is written', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  write.mockClear();
  for (let step = 1; step <= 900; step++) {
    address.replaceAddress(`#at=${step}`);
    expect(address.readAddressPart('at')).toBe(String(step));
    vi.advanceTimersByTime(33);
  }
  expect(write.mock.calls.length).toBeLessThan(100);
  vi.runAllTimers();
  expect(location.hash).toBe('#at=900');
});
