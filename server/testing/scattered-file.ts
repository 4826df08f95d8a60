import { randomBytes } from 'node:crypto';

const CHUNK_BYTES = 4096;

/** The options of "put" under which `scatteredFile` gets a stored list of extents. */
export const SCATTERING = ['--scheme', 'caont-rs', '--chunk-size', '4KiB', '--fixed-chunks'];

/** Three chunks over and over, in an order in which no two make one extent. */
export function scatteredFile(): Buffer {
  const [a, b, c] = [randomBytes(CHUNK_BYTES), randomBytes(CHUNK_BYTES), randomBytes(CHUNK_BYTES)];
  return Buffer.concat([a, b, c, ...Array.from({ length: 600 }, () => [a, c]).flat()]);
}
