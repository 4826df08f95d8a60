import { MIB } from '../../web/engine/util/index.ts';
import { Random } from '../../web/testing/simulation/random.ts';
import { exactly, type Measurements } from '../harness/report.ts';
import { noise, splice } from './content.ts';
import { Team } from './team.ts';

const FILE_BYTES = 64 * MIB;
const REQUEST = { scheme: 'caont-rs' };

/** One file is stored, stored again as it is, and then with a byte inserted at each of `places`. */
export function measureSmallChange(places: readonly number[]): Promise<Measurements> {
  return Team.run(1, async (team) => {
    const original = noise(new Random(1), FILE_BYTES);
    const filesOf = (bytes: Uint8Array) => new Map([['file.bin', bytes]]);
    const store = async (bytes: Uint8Array) => {
      const stored = await team.store(0, 'work', filesOf(bytes), REQUEST);
      await team.check(0, 'work', filesOf(bytes));
      return stored;
    };
    // Reading the unchanged version checks this one's chunks.
    const first = await team.store(0, 'work', filesOf(original), REQUEST);
    if (first.dataPacks === 0)
      throw new Error('The data packs of the first upload went uncounted.');
    const unchanged = await store(original);
    const inserts = [];
    for (const place of places) {
      const offset = Math.floor(place * FILE_BYTES);
      inserts.push({ offset, ...(await store(splice(original, offset, 0, Uint8Array.of(1)))) });
    }
    const file = { bytes: FILE_BYTES };
    return {
      results: [
        exactly('first-upload-sent', file, first.sentBytes, 'B'),
        exactly('unchanged-sent', file, unchanged.sentBytes, 'B'),
        exactly('unchanged-data-packs', file, unchanged.dataPacks, 'packs'),
        ...inserts.map(({ offset, sentBytes }) =>
          exactly('one-byte-insert-sent', { ...file, offset }, sentBytes, 'B'),
        ),
      ],
      ratios: {
        insertVsFirstUpload: Math.max(...inserts.map((it) => it.sentBytes)) / first.sentBytes,
        unchangedVsFirstDataPacks: unchanged.dataPacks / first.dataPacks,
      },
    };
  });
}
