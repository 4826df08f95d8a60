import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { WEB_CRYPTO } from '../../web/engine/util/primitives.ts';
import { NODE_PRIMITIVES } from './node-primitives.ts';

test.each([0, 1, 17, 65_536])(
  'Node’s primitives agree with WebCrypto on %i bytes',
  async (size) => {
    const [key, nonce, associated, plain] = [32, 12, 20, size].map((it) => randomBytes(it));
    const [ours, theirs] = await Promise.all(
      [NODE_PRIMITIVES, WEB_CRYPTO].map(async ({ sha256, hmacSha256, aesGcm }) => {
        const cipher = await aesGcm(key);
        const sealed = new Uint8Array(size + 16);
        await cipher.seal(nonce, associated, plain, sealed);
        expect(plain.equals(await cipher.open(nonce, associated, sealed))).toBe(true);
        const altered = sealed.with(0, sealed[0] ^ 1);
        for (const bad of [altered, sealed.subarray(1), sealed.subarray(0, 4)])
          expect(await cipher.open(nonce, associated, bad)).toBeUndefined();
        return Buffer.concat([sealed, await sha256(plain), await (await hmacSha256(key))(plain)]);
      }),
    );
    expect(ours.equals(theirs)).toBe(true);
  },
);
