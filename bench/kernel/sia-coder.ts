import type { Coder, Layout } from './coder.ts';

/** See bench/peers/sia. */
interface SiaExports {
  memory: WebAssembly.Memory;
  coder_new(k: number, r: number, pieceBytes: number): number;
  coder_piece(coder: number, index: number): number;
  coder_encode(coder: number): void;
  coder_rebuild(coder: number): void;
}

export async function siaCoder({ k, r }: Layout, data: Uint8Array[]): Promise<Coder> {
  const { instance } = await WebAssembly.instantiateStreaming(fetch('sia.wasm'));
  const sia = instance.exports as unknown as SiaExports;
  const pieceBytes = data[0]?.length ?? 0;
  const coder = sia.coder_new(k, r, pieceBytes);
  const piece = (index: number) =>
    new Uint8Array(sia.memory.buffer, sia.coder_piece(coder, index), pieceBytes);
  for (const [index, bytes] of data.entries()) piece(index).set(bytes);

  const encode = () => sia.coder_encode(coder);
  const rebuild = () => sia.coder_rebuild(coder);
  return {
    name: 'sia_reed_solomon',
    encode,
    rebuild,
    roundTrip() {
      encode();
      rebuild();
      return Array.from({ length: r }, (_, index) => piece(index));
    },
  };
}
