import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findChromium } from './chromium.ts';

const folder = mkdtempSync(join(tmpdir(), 'strew-chromium-'));
const onPath = join(folder, 'chromium-browser');
writeFileSync(onPath, '', { mode: 0o755 });
afterAll(() => rmSync(folder, { recursive: true }));

test('looks on PATH', () => {
  expect(findChromium({ PATH: folder })).toBe(onPath);
  expect(findChromium({ PATH: join(folder, 'empty') })).not.toBe(onPath);
});

test('the setting wins, and a wrong one is an error', () => {
  expect(findChromium({ PATH: folder, STREW_CHROMIUM: process.execPath })).toBe(process.execPath);
  expect(() => findChromium({ PATH: folder, STREW_CHROMIUM: join(folder, 'absent') })).toThrow(
    'STREW_CHROMIUM',
  );
});
