import { type FileHandle, open } from 'node:fs/promises';
import { basename } from 'node:path';
import { MAX_OBJECT_BYTES } from '../../../web/engine/format/index.ts';
import { sum } from '../../../web/engine/util/index.ts';
import { ignoring } from '../util/files.ts';
import { CONTAINER_ID_BYTES, MAX_SLOTS, type Place } from './container.ts';
import { encodePreamble, readPreamble } from './preamble.ts';

// A list stands in for a pack whose spans lie in containers: runs of slots, then the pack's head.

/** Added to the path that the pack would have. */
export const LIST_ENDING = '.list';
const RUNS_AT = 4;
const RUN_BYTES = 16;
const AT = { first: 8, count: 10, length: 12 };

/** Consecutive slots of one container, which are consecutive bytes of the pack. */
export interface Run {
  container: string;
  first: number;
  count: number;
  length: number;
}

export interface PackList {
  /** Of the pack as it was put. */
  size: number;
  /** Where the pack's head lies in the list's file. */
  head: { offset: number; length: number };
  runs: Run[];
}

export function appendToRuns(runs: Run[], { container, slot }: Place, length: number): void {
  const last = runs.at(-1);
  if (last?.container === container && last.first + last.count === slot) {
    last.count += 1;
    last.length += length;
  } else {
    runs.push({ container, first: slot, count: 1, length });
  }
}

export function encodeList(path: string, head: Uint8Array, runs: readonly Run[]): Uint8Array[] {
  const table = Buffer.alloc(RUNS_AT + runs.length * RUN_BYTES);
  table.writeUint32BE(head.length);
  runs.forEach((run, i) => {
    const start = RUNS_AT + i * RUN_BYTES;
    table.write(run.container, start, 'hex');
    table.writeUint16BE(run.first, start + AT.first);
    table.writeUint16BE(run.count, start + AT.count);
    table.writeUint32BE(run.length, start + AT.length);
  });
  return [encodePreamble('STRL', basename(path, LIST_ENDING), table), head];
}

/** Undefined if there is no such file. `work` gets undefined for a damaged list. */
export async function withList<T>(
  path: string,
  work: (list: PackList | undefined, file: FileHandle) => Promise<T> | T,
): Promise<T | undefined> {
  const file = await open(path, 'r').catch(ignoring('ENOENT'));
  if (!file) return undefined;
  try {
    const preamble = await readPreamble(file, 'STRL', basename(path, LIST_ENDING));
    return await work(preamble && decodeList(preamble.table, preamble.end), file);
  } finally {
    await file.close();
  }
}

/** None for a list that is absent. */
export async function readRuns(path: string): Promise<Run[] | 'damaged'> {
  return (await withList(path, (list) => list?.runs ?? ('damaged' as const))) ?? [];
}

function decodeList(table: Buffer, tableEnd: number): PackList | undefined {
  if (table.length % RUN_BYTES !== RUNS_AT) return undefined;
  const runs: Run[] = [];
  for (let start = RUNS_AT; start < table.length; start += RUN_BYTES) {
    const first = table.readUint16BE(start + AT.first);
    const count = table.readUint16BE(start + AT.count);
    if (count === 0 || first + count > MAX_SLOTS) return undefined;
    const container = table.toString('hex', start, start + CONTAINER_ID_BYTES);
    runs.push({ container, first, count, length: table.readUint32BE(start + AT.length) });
  }
  const head = { offset: tableEnd, length: table.readUint32BE(0) };
  const size = head.length + sum(runs.map(({ length }) => length));
  return size <= MAX_OBJECT_BYTES.packs ? { size, head, runs } : undefined;
}
