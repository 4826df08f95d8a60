import { createDecipheriv, createHash, hkdfSync } from 'node:crypto';
import { inflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodePackHead } from '../format/pack.ts';
import { fromHex, toHex } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { reachOfLink } from './addresses.ts';
import { openManifest, sealManifest, stretchingIn } from './manifest.ts';
import { beacon } from './presence.ts';
import { linkCoding } from './records.ts';
import { formatLinkUrl, linkIdOf, manifestKeyOf, parseLinkUrl } from './ticket.ts';

const TICKET = {
  secret: Uint8Array.from(range(0, 16)),
  manifest: 'ab'.repeat(32),
  k: 2,
  addresses: [
    'https://a.example.org/v1/public',
    'https://b.example.org/v1/public',
    'https://s3.example.com/files',
  ],
};
const FROZEN =
  '#link=AS4OZgIAAQIDBAUGBwgJCgsMDQ4Pq6urq6urq6urq6urq6urq6urq6urq6urq6urq6urq6sfCAphLmV4YW1wbGUub3JnHwgWYhwIAHMzLmV4YW1wbGUuY29tL2ZpbGVzAA';

describe('a link’s URL', () => {
  test('is frozen, and so is the beacon’s name', async () => {
    expect(await formatLinkUrl('', TICKET)).toBe(FROZEN);
    expect(await parseLinkUrl(FROZEN)).toEqual(TICKET);
    expect((await beacon()).hash).toBe(
      '822fc6b309466d6a6944f10a5d18cc81e25fb52547ff030a83c28bd1842ee361',
    );
  });

  test('has a second version, whose expiry is in the link’s id too', async () => {
    const ticket = { ...TICKET, expires: 1_800_000_000_000 };
    const url =
      '#link=AosyCgIAAQIDBAUGBwgJCgsMDQ4Pq6urq6urq6urq6urq6urq6urq6urq6urq6urq6urq6sAa0nSAB8ICmEuZXhhbXBsZS5vcmcfCBZiHAgAczMuZXhhbXBsZS5jb20vZmlsZXMA';
    expect(await formatLinkUrl('', ticket)).toBe(url);
    expect(await parseLinkUrl(url)).toEqual(ticket);
    const lasting = await linkIdOf(ticket.secret);
    expect(await linkIdOf(ticket.secret, ticket.expires)).toBe(
      `656e64733a006b49d200${lasting.slice(20)}`,
    );
  });

  test('carries any addresses', async () => {
    const address = fc.stringMatching(/^https?:\/\/[ab]{1,4}(\/[ab]{1,4}){0,3}$/);
    const property = fc.asyncProperty(
      fc.uniqueArray(address, { minLength: 2 }),
      async (addresses) => {
        const ticket = { ...TICKET, addresses };
        expect(await parseLinkUrl(await formatLinkUrl('https://x/', ticket))).toEqual(ticket);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test('survives a line break and a full stop, and says when it is cut or mistyped', async () => {
    expect(await parseLinkUrl(` ${FROZEN.slice(0, 70)}\r\n${FROZEN.slice(70)}.`)).toEqual(TICKET);
    for (const end of range('#link='.length, FROZEN.length)) {
      await expect(parseLinkUrl(FROZEN.slice(0, end))).rejects.toThrow('incomplete or mistyped');
    }
    for (const mistyped of [
      `${FROZEN.slice(0, 20)}x${FROZEN.slice(21)}`,
      FROZEN.replace('=A', '=B'),
    ]) {
      await expect(parseLinkUrl(mistyped)).rejects.toThrow('incomplete or mistyped');
    }
    // Version 3, with its checksum.
    const later = FROZEN.replace('=AS4OZg', '=A0Ci-Q');
    await expect(parseLinkUrl(later)).rejects.toMatchObject({ code: 'newer-format' });
  });

  test.each([
    'file:///etc',
    'https://u:p@example.org',
    'https://example.org/a?b',
    'https://example.org/a/..',
    TICKET.addresses[0],
  ])('is refused with the address %s', async (address) => {
    const url = await formatLinkUrl('', { ...TICKET, addresses: [...TICKET.addresses, address] });
    await expect(parseLinkUrl(url)).rejects.toMatchObject({ code: 'invalid' });
  });

  test.each([
    ['https://drive.example.org', 1, 'anywhere'],
    ['https://drive.example.org', 2, 'network'],
    ['https://drive.example.org', 3, 'computer'],
    ['https://nas.local', 1, 'network'],
    ['http://localhost:7400', 1, 'computer'],
  ])('at %s with k = %i reaches: %s', (app, k, reach) => {
    const addresses = ['https://a.example.org', 'https://192.168.1.4', 'http://127.0.0.1:7401'];
    expect(reachOfLink(app, addresses, k)).toBe(reach);
  });
});

const id = await linkIdOf(TICKET.secret);
const key = await manifestKeyOf(undefined, TICKET.secret, undefined, undefined);

describe('a manifest', () => {
  const file = { path: 'a/b', size: 5, modified: 0 };
  const stripe = { id, key: toHex(key), length: 5, packs: [TICKET.manifest, TICKET.manifest] };
  const sound = {
    type: 'folder',
    name: 'top',
    created: 0,
    folders: [{ path: 'a', modified: 0 }],
    files: [file],
    stripes: [stripe],
  };
  const reopen = async (manifest) => {
    const { bytes } = await sealManifest(id, key, undefined, manifest);
    const header = decodePackHead(bytes).extra;
    return openManifest(id, key, { header, sealed: bytes.subarray(69) }, linkCoding(1, 2));
  };

  test('opens by the format page alone', async () => {
    const derive = (info, bytes) => Buffer.from(hkdfSync('sha256', TICKET.secret, '', info, bytes));
    const { name, bytes } = await sealManifest(id, key, undefined, sound);
    const hash = createHash('sha256').update(bytes.subarray(0, 69)).digest('hex');
    expect(name).toBe(`links/${toHex(derive('strew link id', 16))}-${hash}`);
    const opener = createDecipheriv(
      'aes-256-gcm',
      derive('strew link manifest', 32),
      bytes.subarray(69, 81),
    );
    opener.setAAD(fromHex(`${id}01`)).setAuthTag(bytes.subarray(-16));
    const body = Buffer.concat([opener.update(bytes.subarray(81, -16)), opener.final()]);
    expect(JSON.parse(inflateSync(body))).toEqual(sound);
    expect(await reopen(sound)).toEqual(sound);
  });

  test.each([
    ['climbs out', { files: [{ ...file, path: '../b' }] }],
    ['starts at the root', { files: [{ ...file, path: '/b' }] }],
    ['has a path for a name', { name: 'x/y' }],
    ['lacks a folder', { folders: [] }],
    ['has a path twice', { files: [file, { ...file, size: 0 }] }],
    ['claims to be one file', { type: 'file' }],
    ['claims more than it stores', { files: [{ ...file, size: 6 }] }],
    [
      'has a huge stripe',
      { files: [{ ...file, size: 2 ** 40 }], stripes: [{ ...stripe, length: 2 ** 40 }] },
    ],
    ['has too few packs', { stripes: [{ ...stripe, packs: [] }] }],
  ])('that %s is refused', async (_, change) => {
    await expect(reopen({ ...sound, ...change })).rejects.toMatchObject({ code: 'damaged' });
  });

  test('cannot ask for unbounded work, or pass a newer version off', () => {
    expect(stretchingIn(id, fromHex('01000100000301'))).toMatchObject({
      memoryKiB: 65_536,
      iterations: 3,
    });
    expect(() => stretchingIn(id, fromHex('01ffffffff0301'))).toThrow('out of bounds');
    expect(() => stretchingIn(id, fromHex('0100010000ff01'))).toThrow('out of bounds');
    expect(() => stretchingIn(id, fromHex('03'))).toThrow('Update Strew');
  });
});
