import { base32crockford as base32 } from '@scure/base';
import { expect, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { FUZZ_CONFIG, fuzz, orRefuse } from '../../testing/fuzz.ts';
import { seededBytes } from '../../testing/rig.ts';
import { concatBytes, sha256 } from '../util/index.ts';
import { acceptPairing, offerPairing } from './pairing.ts';
import { TextSeal } from './text-seal.ts';

vi.setConfig(FUZZ_CONFIG);

test('a pairing link: as text, with a checksum to match, and past its seal', async () => {
  const stretch = (code, salt) => sha256(concatBytes(Buffer.from(code), salt));
  const platform = { startWorker: () => ({ coder: { stretch }, stop() {} }) };
  const providers = [{ type: 'node', url: 'https://node.example', token: 't' }];
  const paired = { kit: { vault: 'ab'.repeat(16), providers }, hostToken: 'lent' };
  const { url, code } = await offerPairing(platform, paired, '');
  const sound = base32.decode(url.slice('#pair='.length));
  await fuzz('pairing', 120, async (mutator) => {
    const body = mutator.bytes(sound.subarray(3));
    const checked = concatBytes((await sha256(body)).subarray(0, 3), body);
    const offer = await mutator.pick([
      () => ({ url: mutator.text(url, ['', '\n', '%0A', '#pair=', 'U']), code }),
      () => ({ url, code: mutator.text(code, ['', ' ', 'ß', '\ud800']) }),
      () => ({ url: `#pair=${base32.encode(checked)}`, code }),
      () => offerPairing(platform, mutator.json(paired), ''),
    ])();
    await acceptPairing(platform, offer.url, offer.code);
  });
});

test('a sealed name in a page’s address', async () => {
  const seal = new TextSeal(await testCore(), seededBytes(32));
  const name = 'Taxes/caf\udce9';
  const token = seal.seal(name);
  await fuzz('address', 150, (mutator) => {
    const text = mutator.text(token, ['', '', 'A', '=', '%', 'AAAA'.repeat(20_000)]);
    expect(orRefuse(seal.open(text))).toBe(name);
  });
});
