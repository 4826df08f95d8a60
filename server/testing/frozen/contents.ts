// What the frozen sets hold. It is stated here, and never read back from them.

import { createHash } from 'node:crypto';

export interface FrozenVersion {
  bytes: Buffer;
  modified: number;
}

/** The versions of each path, newest first. */
export type FrozenFiles = Record<string, [FrozenVersion, ...FrozenVersion[]]>;

export const PASSPHRASE = 'Gr\u00fc\u00dfe aus 東京 🔑';
export const LINK_PASSWORD = 'cl\u00e9';

const BLOCK = 4096;
const TIME = Date.UTC(2020, 1, 29, 12, 0, 0, 123);

export function noise(seed: string, length: number): Buffer {
  return createHash('shake256', { outputLength: length }).update(seed).digest();
}

export function version(content: Buffer | string, modified = TIME): FrozenVersion {
  return { bytes: Buffer.from(content), modified };
}

export const SCHEME_IDS = [
  ...['aes-rs', 'chacha-rs', 'ssms', 'aont-rs', 'shamir', 'secure-raid'],
  ...['caont-rs', 'lamassu', 'rs', 'ida'],
];

/** Each is stored with the scheme that it is named after. That of `caont-rs` has several chunks. */
export const BY_SCHEME: FrozenFiles = Object.fromEntries(
  SCHEME_IDS.map((id) => [
    `schemes/${id}`,
    [version(noise(id, id === 'caont-rs' ? 17_001 : 1001))],
  ]),
);

export const AWKWARD: FrozenFiles = {
  'names/\u00fc': [version('one code point')],
  'names/u\u0308': [version('two code points')],
  'names/a#b/c%20?.txt': [version('no URL')],
  'names/"<script>\\\n.txt': [version('no markup')],
  'names/\u202eשלום': [version('right to left')],
  // In this order by UTF-16 code units, and in the other by code points.
  'names/😀': [version('two code units')],
  'names/\uff5e': [version('one code unit')],
  'names/empty': [version('')],
  'names/before 1970': [version('old', -TIME)],
};

const [zeros, other] = [Buffer.alloc(BLOCK), noise('block', BLOCK)];

export const FILES: FrozenFiles = {
  ...BY_SCHEME,
  ...AWKWARD,
  'notes/plan.txt': [
    version('third, after the snapshot', TIME + 2),
    version('second', TIME + 1),
    version('first'),
  ],
  'notes/restored.txt': [version('older, and restored'), version('newer', TIME + 1)],
  'repacked/before the snapshot': [version(noise('before', 301))],
  'repacked/after the snapshot': [version(noise('after', 302))],
  // In chunks of one block, its extents are a stored list with a run in it.
  'disk.img': [
    version(Buffer.concat([other, ...Array(20).fill(zeros), other, zeros, other], 24 * BLOCK - 7)),
  ],
  'shared/day 1/notes.txt': [version('Pack the tent.\n')],
  'shared/photo': [version(noise('photo', 2002))],
};

/** Those whose time was given. The others are above a file. */
export const DATED_FOLDERS: Record<string, number> = {
  'empty folder': TIME - 1000,
  'shared/day 2': TIME - 2000,
};

/** By where they were. The folder `old` went before the snapshot, and the other file after it. */
export const TRASHED: FrozenFiles = {
  'old/letter.txt': [version('Dear all')],
  'notes/draft.txt': [version('Never mind')],
};

/** Its upload stopped after `doneBytes`. */
export const UNFINISHED = { path: 'unfinished', ...version(noise('rest', 2500)), doneBytes: 2000 };

export const RETENTION = { trashDays: 36_500, versionDays: null };
export const DEFAULT_SCHEME = 'chacha-rs';
export const CHUNKING = { averageBytes: BLOCK, fixed: false };

/** Only in the vault with a passphrase, where k is 2. It is a chunk and one byte. */
export const TWO_CHUNKS: FrozenFiles = { 'two chunks': [version(noise('two', 2 * 65_536 + 1))] };

/** The nodes' default tenant is in the same zone, and has stored these too. */
export const TEAM_FILES: FrozenFiles = pick(BY_SCHEME, 'schemes/caont-rs', 'schemes/lamassu');

export const MIRRORED: FrozenFiles = {
  'image.bin': [version(Buffer.concat([other, zeros, other, noise('end', 99)]))],
  'notes/empty': [version('')],
};

export function pick(files: FrozenFiles, ...prefixes: string[]): FrozenFiles {
  return Object.fromEntries(
    Object.entries(files).filter(([path]) => prefixes.some((it) => path.startsWith(it))),
  );
}
