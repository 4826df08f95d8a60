import { createHash, randomBytes } from 'node:crypto';
import { base32crockford as base32 } from '@scure/base';
import { create } from 'qrcode';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { quickWorker } from '../../testing/quick-worker.ts';
import { acceptPairing, checkPairingLink, MAX_QR_LENGTH, offerPairing } from './pairing.ts';

const APP = 'https://drive.example.org/';
const core = await testCore();
const platform = { startWorker: () => quickWorker(core) };

function kitOf(count) {
  const providers = Array.from({ length: count }, (_, i) => ({
    type: 's3',
    endpoint: `https://s3.${randomBytes(4).toString('hex')}.example.org`,
    region: 'eu-central-1',
    bucket: `strew-${randomBytes(4).toString('hex')}`,
    accessKeyId: randomBytes(10).toString('hex'),
    secretAccessKey: randomBytes(30).toString('base64'),
    name: `Büro ${i}`,
  }));
  return { vault: 'ab'.repeat(16), providers };
}

const offer = (kit) => offerPairing(platform, { kit, hostToken: 'lent' }, APP);

test('a link opens with its own code, however that is typed, and with no other', async () => {
  const kit = kitOf(6);
  const [{ url, code }, other] = [await offer(kit), await offer(kit)];
  const sloppy = ` ${code.toLowerCase().replaceAll('-', ' ').replaceAll('0', 'o')} `;
  expect(await acceptPairing(platform, `${url.slice(0, 70)}\r\n${url.slice(70)}.`, sloppy)).toEqual(
    { kit, hostToken: 'lent' },
  );
  await expect(acceptPairing(platform, url, other.code)).rejects.toThrow(/not the code/);
  await expect(acceptPairing(platform, url, code.slice(1))).rejects.toThrow(/this has 15/);
  for (const cut of [url.slice(0, -1), url.slice(0, -8), url.slice(0, 40), APP]) {
    await expect(checkPairingLink(cut)).rejects.toThrow(/incomplete/);
  }
  expect(create(url, { errorCorrectionLevel: 'L' }).version).toBeLessThanOrEqual(20);
});

test('a link expires, and cannot be given a later time', async () => {
  const { url, code, expires } = await offer(kitOf(2));
  const now = vi.spyOn(Date, 'now').mockReturnValue(expires + 1);
  onTestFinished(() => now.mockRestore());
  await expect(acceptPairing(platform, url, code)).rejects.toThrow(/expired/);
  const bytes = base32.decode(url.split('=')[1]);
  bytes[4] += 1;
  bytes.set(createHash('sha256').update(bytes.subarray(3)).digest().subarray(0, 3));
  const later = `${APP}#pair=${base32.encode(bytes)}`;
  await expect(acceptPairing(platform, later, code)).rejects.toThrow(/not the code/);
});

test('twenty buckets fit a QR code, and the largest vault fits a link', async () => {
  const { url } = await offer(kitOf(20));
  expect(url.length).toBeLessThan(MAX_QR_LENGTH);
  expect(
    create(url.padEnd(MAX_QR_LENGTH, 'A'), { errorCorrectionLevel: 'L' }).version,
  ).toBeLessThanOrEqual(40);
  const kit = kitOf(255);
  const largest = await offer(kit);
  expect(await acceptPairing(platform, largest.url, largest.code)).toEqual({
    kit,
    hostToken: 'lent',
  });
});
