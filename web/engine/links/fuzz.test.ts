import { expect, test, vi } from 'vitest';
import { FUZZ_CONFIG, fuzz } from '../../testing/fuzz.ts';
import { seededBytes } from '../../testing/rig.ts';
import { hashOf } from '../format/names.ts';
import { decodePackHead } from '../format/pack.ts';
import { concatBytes, fromHex } from '../util/bytes.ts';
import { openManifest, sealManifest, stretchingIn } from './manifest.ts';
import { linkCoding } from './records.ts';
import { formatLinkUrl, parseLinkUrl } from './ticket.ts';

vi.setConfig(FUZZ_CONFIG);

test.each([undefined, 2e12])(
  'a link’s URL with the expiry %s, altered and given a checksum to match',
  async (expires) => {
    const addresses = ['https://a.example/v1/public', 'https://b.example/v1/public', 'http://c/d'];
    const ticket = { secret: seededBytes(16), manifest: 'ab'.repeat(32), k: 2, addresses, expires };
    const sound = Buffer.from(
      (await formatLinkUrl('', ticket)).slice('#link='.length),
      'base64url',
    );
    await fuzz('ticket', 300, async (mutator) => {
      const body = mutator.bytes(sound.subarray(4));
      const version = sound.subarray(0, 1);
      const checksum = fromHex(await hashOf(concatBytes(version, body))).subarray(0, 3);
      const bytes = concatBytes(version, checksum, body);
      const parsed = await parseLinkUrl(`#link=${Buffer.from(bytes).toString('base64url')}`);
      expect(new Date(parsed.expires ?? 0).getTime()).toBeGreaterThanOrEqual(0);
    });
  },
);

test('a link’s manifest, past its seal', async () => {
  const [id, key, hash] = ['01'.repeat(16), seededBytes(32), 'ab'.repeat(32)];
  const manifest = {
    type: 'folder',
    name: 'top',
    created: 0,
    folders: [{ path: 'a', modified: 1 }],
    files: [{ path: 'a/b', size: 3, modified: 2, mode: 0o644, thumbnail: { size: 2, seconds: 1 } }],
    stripes: [{ id, key: hash, length: 5, packs: [hash, hash] }],
  };
  await fuzz('manifest', 150, async (mutator) => {
    const { bytes } = await sealManifest(id, key, undefined, mutator.json(manifest), true);
    const { extra: header, spans } = decodePackHead(bytes);
    await openManifest(
      id,
      key,
      { header, sealed: bytes.subarray(-spans[0].length) },
      linkCoding(1, 2),
    );
    stretchingIn(id, mutator.bytes(fromHex('01000100000301')));
  });
});
