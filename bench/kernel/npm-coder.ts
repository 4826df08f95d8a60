import { ReedSolomonErasure } from '@digitaldefiance/reed-solomon-erasure.wasm';
import { range } from '../../web/engine/util/index.ts';
import type { Coder, Layout } from './coder.ts';

/** The scalar peer from npm. Its interface copies all pieces in and out at each call. */
export async function npmCoder({ k, r }: Layout, data: Uint8Array[]): Promise<Coder> {
  const peer = await ReedSolomonErasure.fromResponse(fetch('npm-peer.wasm'));
  const pieceBytes = data[0]?.length ?? 0;
  const pieces = new Uint8Array((k + r) * pieceBytes);
  for (const [index, bytes] of data.entries()) pieces.set(bytes, index * pieceBytes);
  const isThere = range(0, k + r).map((index) => index >= r);

  const encode = () => void peer.encode(pieces, k, r);
  const rebuild = () => void peer.reconstruct(pieces, k, r, isThere);
  return {
    name: 'npm-scalar',
    encode,
    rebuild,
    roundTrip() {
      encode();
      pieces.fill(0, 0, r * pieceBytes);
      rebuild();
      return range(0, r).map((i) => pieces.subarray(i * pieceBytes, (i + 1) * pieceBytes));
    },
  };
}
