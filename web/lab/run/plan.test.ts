import { expect, test } from 'vitest';
import { linkWith } from '../../testing/lab-report.ts';
import { DEVICE_TEST } from '../settings.ts';
import { planLab } from './plan.ts';

const REAL = { providers: Array(6).fill({}), layout: { k: 4, r: 2 }, shapeLink: undefined };

test('each scheme gets the nearest layout to the vault’s', () => {
  const { codings } = planLab({ ...DEVICE_TEST, schemes: ['shamir', 'aes-rs'] }, REAL);
  expect(codings).toEqual([
    { scheme: 'aes-rs', k: 4, r: 2, z: 0 },
    { scheme: 'shamir', k: 2, r: 2, z: 2 },
  ]);
});

test('coding alone takes any layout, and needs no vault', () => {
  const request = { ...DEVICE_TEST, links: [], schemes: ['aes-rs', 'shamir'], k: 32, r: 2, z: 1 };
  expect(planLab(request, undefined).codings.map(({ k, z }) => [k, z])).toEqual([
    [32, 0],
    [32, 1],
  ]);
});

test('large transfers are estimated by their size, their link and the device', () => {
  const large = { ...DEVICE_TEST, survey: false, schemes: ['aes-rs'], bytes: 2 ** 30, repeats: 1 };
  const tryOut = { ...REAL, isLocal: true, shapeLink: () => [] };
  const upload = { ...large, operations: ['write'] };
  // 1.5 GiB of packs take 43 minutes at 5 Mbit/s.
  const minutes = (...request) => Math.round(planLab(...request).seconds / 60);
  expect(minutes({ ...upload, links: ['5-50'] }, tryOut)).toBe(43);
  expect(minutes(upload, REAL, { link: linkWith(5, 50) })).toBe(43);
  // The file is first stored and read back, and then read for 3 minutes.
  expect(minutes({ ...large, operations: ['read'] }, REAL, { link: linkWith(5, 50) })).toBe(49);
  expect(minutes(upload, tryOut)).toBe(0);
  // A device that codes 1 GiB at 10 MB/s needs two minutes, however fast its link is.
  const host = { workerSpeed: 20, parallelism: 1 };
  expect(minutes(upload, REAL, { host, link: linkWith(1000, 1000) })).toBe(2);
});

test('before anything is measured, local transfers are estimated within a factor of two', () => {
  const sizes = { bytes: 2 ** 29, repeats: 2, operations: ['write', 'read'] };
  const request = { ...DEVICE_TEST, survey: false, schemes: ['aes-rs'], ...sizes };
  const local = { providers: Array(3).fill({}), layout: { k: 2, r: 1 }, isLocal: true };
  // This run takes 68 to 75 s on two idle cores.
  const { seconds } = planLab(request, local);
  expect(seconds).toBeGreaterThan(75 / 2);
  expect(seconds).toBeLessThan(68 * 2);
});

test.each([
  [{ links: ['100'] }, REAL, 'only in try-out mode'],
  [{}, undefined, 'Open a vault'],
  [{ k: 8 }, REAL, /^aes-rs: .* only 6 providers/],
  [{ k: 2.5 }, REAL, 'k must be a whole number'],
  [{ repeats: Number.NaN }, REAL, 'Repeats must be from 1 to 20'],
  [{ schemes: [] }, REAL, 'Choose at least one scheme'],
])('%j is refused', (change, place, message) => {
  expect(() => planLab({ ...DEVICE_TEST, ...change }, place)).toThrow(message);
});
