import { expect, test, vi } from 'vitest';
import { FITTED, moved } from '../preview/zoom.ts';
import { takenFromExif, takenOfFilm } from './dates.ts';
import { ThumbnailLoader } from './thumbnail-loader.ts';
import { ThumbnailSaver } from './thumbnail-saver.ts';
import { itemBelow, layOut, rowsIn } from './tile-layout.ts';

const { signal } = new AbortController();

test('only a true date counts as taken', () => {
  expect(takenFromExif('2024:05:01 12:30:00')).toBe('2024-05-01T12:30:00');
  const untrue = ['0000:00:00 00:00:00', '1970:01:01 00:00:00', '2023:02:30 10:00:00', '<b>', 7];
  expect(untrue.map(takenFromExif)).toEqual(untrue.map(() => undefined));
});

test('a film’s date is found after its data, and a time of zero is none', async () => {
  const box = (type: string, body: Buffer) => {
    const head = Buffer.from(`\0\0\0\0${type}`);
    head.writeUInt32BE(8 + body.length);
    return Buffer.concat([head, body]);
  };
  const takenOf = (bytes: Buffer) => {
    const read = ({ offset, length }) => [bytes.subarray(offset, offset + length)];
    return takenOfFilm({ name: '', size: bytes.length, read }, signal);
  };
  const film = (seconds: number) => {
    const header = Buffer.alloc(100);
    header.writeUInt32BE(seconds, 4);
    return Buffer.concat([box('mdat', Buffer.alloc(999)), box('moov', box('mvhd', header))]);
  };
  const local = '2024-05-01T12:30:00';
  expect(await takenOf(film((Date.parse(local) - Date.UTC(1904, 0)) / 1000))).toBe(local);
  expect(await takenOf(film(0))).toBeUndefined();
  expect(await takenOf(Buffer.alloc(64))).toBeUndefined();
});

test('tiles start a row at each title, and the cursor keeps its column', () => {
  const sections = [
    { title: 'May', count: 4 },
    { title: 'April', count: 6 },
  ];
  const layout = layOut(sections, 344, 16);
  expect(layout.rows.map(({ title, first, end }) => title ?? `${first}-${end}`)).toEqual([
    'May',
    '0-3',
    '3-4',
    'April',
    '4-7',
    '7-10',
  ]);
  expect([1, 2, 9, -1].map((rows) => itemBelow(layout, 2, rows))).toEqual([3, 6, 9, 2]);
  expect(rowsIn(layout, { top: 50, height: 120 })).toEqual([1, 3]);
});

test('a screenful is one read, and what has scrolled past is not read at all', async () => {
  const reads: number[][] = [];
  const loader = new ThumbnailLoader<number>(String, async (items) => {
    reads.push(items);
    return items.map((it) => (it === 2 ? undefined : Uint8Array.of(it)));
  });
  const passed = new AbortController();
  const gone = loader.get(9, passed.signal);
  passed.abort();
  await expect(gone).rejects.toThrow();
  loader.expect([3, 4]);
  const screen = await Promise.all([1, 2, 3].map((it) => loader.get(it, signal)));
  expect(screen).toEqual([Uint8Array.of(1), undefined, Uint8Array.of(3)]);
  expect(await loader.get(4, signal)).toEqual(Uint8Array.of(4));
  expect(reads).toEqual([[1, 2, 3, 4]]);
});

test('zooming keeps the point under the pointer, and the picture in its frame', () => {
  const sizes = { frame: { x: 400, y: 400 }, picture: { x: 400, y: 100 }, mostScale: 8 };
  const zoomed = moved(FITTED, sizes, 2, { x: 100, y: 20 });
  expect(zoomed).toEqual({ scale: 2, x: -100, y: 0 });
  expect(moved(zoomed, sizes, 1, { x: 0, y: 0 }, { x: 999, y: 0 }).x).toBe(200);
  expect(moved(zoomed, sizes, 0, { x: 5, y: 5 })).toEqual(FITTED);
  expect(moved(zoomed, sizes, 99, { x: 0, y: 0 }).scale).toBe(8);
});

test('thumbnails outlast a passing failure, and a lasting refusal stops the asking', async () => {
  const save = vi.fn().mockResolvedValueOnce(false).mockRejectedValueOnce(new Error('away'));
  const saver = new ThumbnailSaver({ save, canSave: true, closing: signal }, [0, 0]);
  const pathsAskedFor = async (path, isTaken) => {
    save.mockClear().mockResolvedValue(isTaken);
    saver.add({ path }, { bytes: new Uint8Array(1) });
    await saver.flush();
    return save.mock.calls.map(([made]) => made.map(([file]) => file.path)).join('');
  };
  expect(await pathsAskedFor('a', true)).toBe('aaa');
  expect(await pathsAskedFor('b', true)).toBe('b');
  expect(await pathsAskedFor('c', false)).toBe('ccc');
  expect(await pathsAskedFor('d', true)).toBe('');
});
