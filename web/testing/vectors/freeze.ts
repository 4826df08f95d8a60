// Writes the vectors of each scheme that has none yet: npx tsx <this file>, then npm run format.
// It never replaces a file. A vector that stops passing means that stored data no longer opens.

import { existsSync, writeFileSync } from 'node:fs';
import { hashOf } from '../../engine/format/names.ts';
import { decodePackHead, encodePackHead, PACK_HEADER_BYTES } from '../../engine/format/pack.ts';
import { type Coding, SCHEMES, type SchemeId } from '../../engine/schemes/registry.ts';
import { pieceCount, piecesNeeded, type Scheme } from '../../engine/schemes/scheme.ts';
import { DATA_PIECE_BYTES } from '../../engine/schemes/stripe-shape.ts';
import { fromHex, MIB, sha256, toHex } from '../../engine/util/bytes.ts';
import { at, range } from '../../engine/util/lists.ts';
import { testCore } from '../core.ts';
import { codingOf, flipBit, noise, TestStripe } from '../stripes.ts';
import { vectorFile } from './load.ts';
import { ownCheckOf, type Read, type Stage, type Vector } from './vector.ts';

const core = await testCore();

for (const scheme of SCHEMES) {
  const file = vectorFile(scheme.id);
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await vectorsOf(scheme), null, 2));
}

async function vectorsOf(scheme: Scheme<SchemeId>): Promise<Vector[]> {
  const sixPacks = codingOf(scheme, scheme.family === 'secret-sharing' ? 2 : 4, 2, 2);
  const narrow = codingOf(scheme, 2, 2, 1);
  const short = await encode('one short chunk', sixPacks, 101);
  short.reads.push(...brokenReads(short));
  const long = scheme.blocks
    ? await encode('two blocks with keys in a later metadata block', narrow, 2 * MIB + 8192 + 21)
    : await encode('the third chunk of three', narrow, 4 * DATA_PIECE_BYTES + 21);
  const vectors = [short, long];
  if (scheme.family === 'encryption') vectors.push(await forge(narrow, ownCheckOf(scheme.id)));
  if (scheme.deduplication === 'chunks') {
    const listed = await TestStripe.encodeChunks(core, sixPacks, [noise(5000), noise(3)]);
    vectors.push(vectorOf('the fingerprints of two listed chunks', listed));
  }
  return vectors;
}

async function encode(name: string, coding: Coding, length: number): Promise<Vector> {
  return vectorOf(name, await TestStripe.encode(core, coding, length));
}

function vectorOf(name: string, encoded: TestStripe): Vector {
  const { coding, length } = encoded.shape;
  const { shape, indexes } = encoded;
  const last = shape.chunkCount - 1;
  const { offset } = shape.chunk(last);
  const lastPacks = indexes.slice(coding.r);
  const {
    shortcut = lastPacks,
    from,
    to,
  } = at(shape.partsOf({ offset: length - 3, length: 2 }), shape.metadataChunks);
  const keyShares = shape.scheme.keyHolder === 'packs' ? { heads: lastPacks } : {};
  return {
    name,
    stripe: encoded.stripe,
    lastChunk: toHex(encoded.plain.subarray(offset)),
    packs: indexes.map((index) => {
      const { head, spans } = encoded.part(index, last);
      const metadataSpan = shape.scheme.blocks && toHex(encoded.part(index, 0, 1).spans);
      return { head: toHex(head), metadataSpan, lastSpan: toHex(spans) };
    }),
    reads: [
      { name: 'the first packs', packs: range(0, piecesNeeded(coding)) },
      { name: 'the last packs', packs: lastPacks },
      { name: 'a small read', packs: shortcut, ...keyShares, range: { from, to } },
    ],
  };
}

function brokenReads({ stripe, packs: stored }: Vector): Read[] {
  const packs = range(0, piecesNeeded(stripe));
  const { head, lastSpan } = at(stored, 0);
  const changedSpan = { lastSpan: flipHex(lastSpan, 0) };
  const changedHead = { head: flipHex(head, 8 * (PACK_HEADER_BYTES + 4)) };
  const cutSpan = { lastSpan: lastSpan.slice(0, -2) };
  return [
    { name: 'a changed head', packs, damage: changedHead, failsAt: 'head' },
    { name: 'a changed span', packs, damage: changedSpan, failsAt: 'span' },
    { name: 'a cut span', packs, damage: cutSpan, failsAt: 'span' },
    { name: 'a changed span, with a spare', packs: [...packs, packs.length], damage: changedSpan },
    { name: 'one pack too few', packs: packs.slice(1), failsAt: 'too-few-pieces' },
  ];
}

/** A flipped bit, under parity, hashes and names that match it. Only the cipher can tell. */
async function forge(coding: Coding, failsAt: Stage): Promise<Vector> {
  const vector = await encode('changed before it was hashed', coding, 21);
  const code = core.reedSolomonParity(coding.k, coding.r);
  const pieces = vector.packs.map(({ lastSpan }) => fromHex(lastSpan));
  pieces[0] = flipBit(at(pieces, 0), 0);
  core.multiply(code, pieces.slice(0, coding.k), pieces.slice(coding.k));
  const names: { hash: string }[] = [];
  for (const [index, piece] of pieces.entries()) {
    const sound = decodePackHead(fromHex(at(vector.packs, index).head));
    const spans = sound.spans.with(-1, { length: piece.length, sha256: await sha256(piece) });
    const head = encodePackHead({ ...sound, spans });
    vector.packs[index] = { ...vector.packs[index], head: toHex(head), lastSpan: toHex(piece) };
    names.push({ hash: await hashOf(head) });
  }
  const reads = [
    { name: 'the first packs', packs: range(0, coding.k), failsAt },
    { name: 'the last packs', packs: range(coding.r, pieceCount(coding)), failsAt },
  ];
  return { ...vector, stripe: { ...vector.stripe, packs: names }, reads };
}

function flipHex(hex: string, bit: number): string {
  return toHex(flipBit(fromHex(hex), bit));
}
