// What the frozen set v2 holds. It is stated here, and never read back from the set.

import type { FileMeta } from '../../../../web/engine/format/index.ts';
import { type FrozenFiles, noise, version } from '../contents.ts';

const TIME = Date.UTC(2024, 4, 1, 12, 30, 0, 456);

/** It compresses a hundredfold, and no chunk of it repeats. */
function lines(seed: string, bytes: number): Buffer {
  const line = (_: unknown, i: number): string => `${seed} ${i}\n`.padStart(4096, '.');
  return Buffer.from(Array.from({ length: bytes / 4096 }, line).join(''));
}

function numbered(folder: string, count: number): FrozenFiles {
  const file = (_: unknown, i: number) => [`${folder}/${i}`, [version(`${folder} ${i}`)]];
  return Object.fromEntries(Array.from({ length: count }, file));
}

const [one, two] = [noise('one', 1024), noise('two', 1024)];
const log = Buffer.concat([lines('log', 2 ** 20), noise('tail', 300)]);

/** Stored at 3+1, so they are read through the moves of a recode to 2+2. */
export const RECODED: FrozenFiles = {
  /** A collector had moved it before. */
  'moved/twice': [version(noise('twice', 303))],
  /** Its one extent is spread over several stripes. */
  'moved/in parts': [version(noise('parts', 5000))],
  /** In chunks of 1 KiB, its extents are a stored list with a run in it. */
  'moved/indirect': [version(Buffer.concat([one, two, two, two, one, two, one]))],
  'moved/compressed': [version(lines('moved', 2 ** 16))],
  'moved/caont-rs': [version(noise('convergent', 1001))],
};

export const REPACKED: FrozenFiles = { 'moved/by gc': [version(noise('gc', 304))] };

/** Two zstd frames and a raw one. The second file has the first one's chunks. */
export const COMPRESSED: FrozenFiles = {
  'logs/first': [version(log)],
  'logs/longer': [version(Buffer.concat([log, Buffer.from('one more line\n')]))],
};

/** Each is compressed, and stored with the scheme that it is named after. */
export const BY_SCHEME: FrozenFiles = Object.fromEntries(
  ['aes-rs', 'chacha-rs', 'ssms', 'aont-rs', 'shamir', 'secure-raid'].map((id) => [
    `schemes/${id}`,
    [version(lines(id, 8192))],
  ]),
);

const hardLink = { modified: TIME, mode: 0o640, inode: '18446744073709551615' };

/** By path: the content, and the attributes. */
export const UNIX: Record<string, [string, FileMeta]> = {
  'unix/tool': ['#!/bin/sh\n', { modified: TIME, micros: 789, mode: 0o2750, uid: 1234, gid: 56 }],
  'unix/hard 1': ['linked', hardLink],
  'unix/hard 2': ['linked', hardLink],
  'unix/caf\udce9': ['Latin-1', { modified: TIME, mode: 0o600 }],
  'unix/symbolic': ['', { modified: TIME, link: 'caf\udce9' }],
};
export const UNIX_FOLDER = { path: 'unix', modified: TIME - 1000, micros: 1, mode: 0o1750 };

/** Each batch is so much smaller than the one before that it gets a level of its own. */
export const LEVELS = [numbered('many', 60), numbered('fewer', 12)];

export const PHOTOS: FrozenFiles = {
  'photos/picture.jpg': [version(noise('picture', 700))],
  'photos/film.mp4': [version(noise('film', 701))],
  'photos/odd.heic': [version(noise('odd', 702))],
};

/** The first was attached before the recode, and the others after the last snapshot. */
export const THUMBNAILS = {
  'photos/picture.jpg': { bytes: new Uint8Array(noise('small', 90)), taken: '2024-05-01T12:30:00' },
  'photos/film.mp4': { bytes: new Uint8Array(noise('still', 91)), seconds: 12.5 },
  'photos/odd.heic': { bytes: new Uint8Array(0), failedIn: ['Firefox'] },
};

export const PLAN: FrozenFiles = {
  'plan.txt': [version('third', TIME + 2), version('second', TIME + 1), version('first', TIME)],
};

/** Both versions are in the oldest level, so its folder's totals list `earlier` stripes. */
export const REVISED: FrozenFiles = {
  'revised/minutes': [version('approved', TIME + 1), version('proposed', TIME)],
};

/** The first went before the last snapshot, and the other after it. So did those of `REMOVED`. */
export const TRASHED: FrozenFiles = {
  'old/letter': [version('Dear all')],
  draft: [version('Never mind')],
};

/** Only history has them. */
export const REMOVED: FrozenFiles = { early: [version('removed')], late: [version('removed too')] };

export const FILES: FrozenFiles = {
  ...RECODED,
  ...REPACKED,
  ...COMPRESSED,
  ...BY_SCHEME,
  ...Object.fromEntries(
    Object.entries(UNIX).map(([path, [text, { modified }]]) => [path, [version(text, modified)]]),
  ),
  ...Object.assign({}, ...LEVELS),
  ...PHOTOS,
  ...PLAN,
  ...REVISED,
};

export const RETENTION = { trashDays: null, versionDays: null, historyDays: 90 };
export const CODING = { scheme: 'chacha-rs', k: 2, r: 2, z: 0 };

/** What was added to the keyless vault of v1. */
export const ADDED: FrozenFiles = { added: [version(lines('added', 8192))] };

/** The vault on nodes has these and `PHOTOS`. The one on WebDAV and rclone has only these. */
export const NOTES: FrozenFiles = { 'notes/a': [version('Tent')], 'notes/b': [version('Stove')] };
export const SELECTION = ['notes/a', 'photos'];
