import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../server/testing/scratch.ts';
import { type Bytes, MIB, utf8 } from '../../engine/util/bytes.ts';
import type { Archive } from '../readable-file.ts';
import { zipContent } from './zip.ts';
import {
  blockHeader,
  centralHeader,
  dataDescriptor,
  ending,
  localHeader,
  packedSize,
} from './zip-records.ts';

const MODIFIED = Date.UTC(2021, 4, 6, 7, 8, 9);
const NEVER = new AbortController().signal;

async function writeZip(archive: Pick<Archive, 'files' | 'folders'>, data: Bytes): Promise<string> {
  const source = (async function* () {
    yield data;
  })();
  const { size, chunks } = await zipContent({ name: 'a.zip', ...archive }, source, NEVER);
  const parts: Bytes[] = [];
  for await (const part of chunks) parts.push(part);
  const bytes = Buffer.concat(parts);
  expect(bytes.length).toBe(size);
  return writeAt([[0, bytes]]);
}

/** What lies between the parts takes no room on disk. */
async function writeAt(parts: [offset: number, bytes: Uint8Array][]): Promise<string> {
  const path = join(await scratchFolder(), 'a.zip');
  const file = openSync(path, 'w');
  for (const [offset, bytes] of parts) writeSync(file, bytes, 0, bytes.length, offset);
  closeSync(file);
  return path;
}

/** Python's zipfile shares no code with the writer, and checks the CRC of what it reads. */
function askPython(path: string, expression: string): unknown {
  const program = `import json, struct, sys, zipfile\nz = zipfile.ZipFile(sys.argv[1])\nprint(json.dumps(${expression}))`;
  return JSON.parse(execFileSync('python3', ['-c', program, path], { encoding: 'utf8' }));
}

test('modes, links and the bytes of names are kept, and links come last', async () => {
  const file = (path: string, more: object) => ({ path, size: 0, modified: MODIFIED, ...more });
  const files = [
    file('link', { link: 'run' }),
    file('run', { size: 2, mode: 0o4750 }),
    file('caf\udce9', {}),
  ];
  const path = await writeZip({ folders: [file('own', { mode: 0o700 })], files }, utf8('ab'));
  const facts =
    '[[i.filename.encode("cp437").decode("latin1"), i.external_attr >> 16, z.read(i).decode()] for i in z.infolist()]';
  expect(askPython(path, facts)).toEqual([
    ['own/', 0o040700, ''],
    ['run', 0o100750, 'ab'],
    ['café', 0o100644, ''],
    ['link', 0o120777, 'run'],
  ]);
});

test('names, contents and times come back, and no two entries share a name', async () => {
  const file = (path: string, size: number, modified = MODIFIED) => ({ path, size, modified });
  const large = 'x'.repeat(MIB + 1);
  const files = [
    file('grün/a.txt', 3),
    file('grün', 2),
    file('..\\b.txt', 0, -1),
    file('.._B.txt', large.length, Date.UTC(2200, 0)),
  ];
  const path = await writeZip({ folders: [file('grün', 0)], files }, utf8(`abcde${large}`));
  const contents = '[[i.filename, z.read(i)[-3:].decode()] for i in z.infolist()]';
  const times =
    '[[i.date_time[0], *struct.unpack("<i", i.extra[5:] or bytes(4))] for i in z.infolist()]';
  expect(askPython(path, `[${contents}, ${times}]`)).toEqual([
    [
      ['grün/', ''],
      ['grün/a.txt', 'abc'],
      ['grün (2)', 'de'],
      ['.._b.txt', ''],
      ['.._B (2).txt', 'xxx'],
    ],
    [...Array(3).fill([2021, MODIFIED / 1000]), [1980, 0], [2107, 0]],
  ]);
});

test('a reader that streams finds every file, under names that Windows tells apart', async () => {
  const file = (path: string, size = 0) => ({ path, size, modified: MODIFIED });
  const files = [
    file('a/x', 65_535),
    file('A/x', 65_536),
    file('A/X'),
    file('c:\\d', 1),
    file('c__d.'),
  ];
  const path = await writeZip({ folders: [file('a'), file('A')], files }, new Uint8Array(131_072));
  // As Java's ZipInputStream: no central directory, and a checksum after the data only if deflated.
  const bytes = readFileSync(path);
  const found = [];
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50; ) {
    const [flags, method, nameLength, extra] = [6, 8, 26, 28].map((it) =>
      bytes.readUInt16LE(at + it),
    );
    const name = bytes.toString('utf8', at + 30, at + 30 + nameLength);
    let size = bytes.readUInt32LE(at + 22);
    at += 30 + nameLength + extra + size;
    expect(method).toBe(flags & 8);
    if (method === 8) {
      const { buffer, engine } = inflateRawSync(bytes.subarray(at), { info: true });
      at += engine.bytesWritten + 16;
      size = buffer.length;
      expect([bytes.readUInt32LE(at - 8), bytes.readUInt32LE(at - 4)]).toEqual([
        engine.bytesWritten,
        size,
      ]);
    }
    found.push(`${name} ${size}`);
  }
  expect(found).toEqual([
    'a/ 0',
    'A (2)/ 0',
    'a/x 65535',
    'A (2)/x 65536',
    'A (2)/X (2) 0',
    'c__d 1',
    'c__d. (2) 0',
  ]);
});

test('65,536 entries are counted in a ZIP64 record', async () => {
  const count = 65_536;
  const folders = Array.from({ length: count - 1 }, (_, i) => ({
    path: `${i}`,
    modified: MODIFIED,
  }));
  const files = [{ path: 'last', size: 2, modified: MODIFIED }];
  const path = await writeZip({ folders, files }, utf8('ok'));
  const stated = 'zipfile._EndRecData(z.fp)[zipfile._ECD_ENTRIES_TOTAL]';
  const answer = askPython(path, `[len(z.infolist()), ${stated}, z.read("last").decode()]`);
  expect(answer).toEqual([count, count, 'ok']);
});

test('a file over 4 GiB has its size, and the file after it is found', async () => {
  const large = { name: 'large', size: 2 ** 32 + 1, modified: MODIFIED, offset: 0, crc: 0 };
  const largeEnd = localHeader(large).length + packedSize(large);
  const offset = largeEnd + dataDescriptor(large).length;
  // The standard check value of CRC-32.
  const after = { name: 'after', size: 9, modified: MODIFIED, offset, crc: 0xcbf43926 };
  const last = Buffer.concat([
    localHeader(after),
    blockHeader(9),
    utf8('123456789'),
    blockHeader(0),
    dataDescriptor(after),
  ]);
  const directory = Buffer.concat([centralHeader(large), centralHeader(after)]);
  const end = ending(2, offset + last.length, directory.length);
  const path = await writeAt([
    [0, localHeader(large)],
    [largeEnd, Buffer.concat([dataDescriptor(large), last, directory, end])],
  ]);
  const answer = askPython(path, '[z.getinfo("large").file_size, z.read("after").decode()]');
  expect(answer).toEqual([large.size, '123456789']);
});
