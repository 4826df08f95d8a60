import { describe, expect, test, vi } from 'vitest';
import { startCheck } from '../../server/node/objects/object-check.ts';
import { testCore } from '../testing/core.ts';
import { FUZZ_CONFIG, fuzz, throwWorst } from '../testing/fuzz.ts';
import { configOf } from '../testing/memory-world.ts';
import { keyring, keysOf, MemoryStore, mirrorOf, restored, updated } from '../testing/mirrors.ts';
import { seededBytes } from '../testing/rig.ts';
import { codingOf, TestStripe } from '../testing/stripes.ts';
import { hashOf } from './format/names.ts';
import { decodePackHead } from './format/pack.ts';
import { parseProvidersFile, StrewError } from './index.ts';
import { formatKeyFile, parseKeyFile } from './mirror/keys.ts';
import { recoverMirror, rekeyMirror } from './mirror/maintenance.ts';
import { MirrorFile } from './mirror/mirror-file.ts';
import { decodeStripe, rebuildPacks } from './schemes/packs.ts';
import { MetadataBlocks } from './schemes/parts/lamassu-blocks.ts';
import { SCHEMES } from './schemes/registry.ts';
import { concatBytes, fromHex, MIB, utf8 } from './util/bytes.ts';
import { range } from './util/lists.ts';

vi.setConfig(FUZZ_CONFIG);
const core = await testCore();

describe('a pack', () => {
  test.for(SCHEMES)('of $id, altered and given a name to match', async (scheme) => {
    const encoded = await TestStripe.encode(core, codingOf(scheme, 2, 1, 1), 90);
    const { headBytes, chunkCount } = encoded.shape;
    await fuzz(`pack ${scheme.id}`, 90, async (mutator) => {
      const index = mutator.below(2);
      // The header, the whole head, or the table's last entry and the first bytes after it.
      const [from, span] = mutator.pick([
        [0, 32],
        [0, headBytes],
        [headBytes - 36, 56],
      ]);
      const pack = encoded.packs[index];
      const bytes = concatBytes(pack.subarray(0, from), mutator.bytes(pack.subarray(from), span));
      const [head, spans] = [bytes.slice(0, headBytes), bytes.slice(headBytes)];
      // The table too, so that altered pieces reach the scheme.
      for (const chunk of range(0, spans.length > 0 ? chunkCount : 0)) {
        const { offset, length } = encoded.shape.spans(chunk);
        const span = bytes.subarray(offset, chunk + 1 < chunkCount ? offset + length : undefined);
        head.set(fromHex(await hashOf(span)), headBytes - 36 * (chunkCount - chunk) + 4);
      }
      const hash = await hashOf(head);
      const stripe = { ...encoded.stripe, packs: encoded.stripe.packs.with(index, { hash }) };
      const parts = encoded
        .parts(encoded.indexes)
        .map((it, i) => (i === index ? { ...it, head, spans } : it));
      const asANodeWould = async () => {
        const check = startCheck(`packs/${hash}`);
        check.update(concatBytes(head, spans));
        check.finish();
      };
      await throwWorst([
        async () => decodePackHead(bytes),
        asANodeWould,
        () => decodeStripe(core, stripe, parts, 0, new Uint8Array(90)),
        () => rebuildPacks(core, stripe, parts, [index]),
      ]);
    });
  });
});

test('a mirror, as bytes and under a valid seal, and its key file', async () => {
  const secrets = keysOf('fuzz', 'fuzz');
  const keys = await keyring(secrets);
  const plain = seededBytes(5000);
  const stored = new Uint8Array(await mirrorOf(plain, keys, 2));
  const header = stored.subarray(0, 32);
  const metadata = await MetadataBlocks.under(secrets.outer, header.subarray(16));
  const body = await metadata.open(header, 0, stored.subarray(32, 4096));
  await fuzz('mirror', 240, async (mutator) => {
    const changed = new Uint8Array(body.length);
    changed.set(mutator.bytes(body, 68).subarray(0, body.length));
    const sealed = concatBytes(header, await metadata.seal(header, 0, changed));
    const bytes = mutator.pick([
      concatBytes(sealed, stored.subarray(4096)),
      mutator.bytes(stored, mutator.pick([32, stored.length])),
    ]);
    const opened = () => MirrorFile.open(new MemoryStore(bytes), keys);
    await throwWorst([
      () => restored(bytes, keys),
      () => updated(bytes, plain.subarray(99), keys, { repair: true }),
      async () => recoverMirror(await opened()),
      async () => rekeyMirror(await opened()),
    ]);
  });
  const file = JSON.parse(formatKeyFile(secrets));
  await fuzz('key file', 150, (mutator) => parseKeyFile(JSON.stringify(mutator.json(file))));
});

test('a recovery kit', async () => {
  const bucket = { type: 's3', endpoint: 'https://s3.example', bucket: 'strew', region: 'eu' };
  const providers = [
    { type: 'node', url: 'https://node.example/strew', token: 'token', name: 'Attic' },
    { ...bucket, prefix: 'a/b', accessKeyId: 'id', secretAccessKey: 'secret' },
    configOf('disk'),
  ];
  const kit = { version: 1, vault: 'ab'.repeat(16), providers };
  await fuzz('kit', 1000, (mutator) => {
    const bytes = utf8(JSON.stringify(mutator.below(2) ? kit : mutator.json(kit)));
    parseProvidersFile(mutator.below(2) ? bytes : mutator.bytes(bytes));
  });
  expect(() => parseProvidersFile('['.repeat(MIB / 2) + ']'.repeat(MIB / 2))).toThrow(StrewError);
});
