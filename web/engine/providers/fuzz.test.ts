import { expect, test, vi } from 'vitest';
import { FUZZ_CONFIG, fuzz, orRefuse } from '../../testing/fuzz.ts';
import { formatProvidersFile, parseProvidersFile } from './config.ts';
import { LEAST_SOCKET_BYTES, PutSockets } from './put-sockets.ts';
import { parseListing } from './webdav/listing.ts';

vi.setConfig(FUZZ_CONFIG);

test('a providers file as people type it', async () => {
  const typed = `// Mine
    { "App": "https://drive.example/", "providers": [
      { "Type": "node", "URL": " https://node.example/ ", "token": "t", "name": null }, /* NAS */
      { "type": "WebDAV", "url": "https://nas.example/dav/a%20b", "user_name": "a", "password": "b" },
      { "type": "rclone", "remote": "drive:strew" },
      { "type": "folder", "path": "D:\\\\strew" },
    ], }`;
  const pieces = [
    '',
    ...'"\\,:{}[]%@#?/“\0\n\ufeff\ud800',
    '/*',
    '//',
    '\\u',
    '\\ud800',
    '%zz',
    '[['.repeat(9000),
  ];
  await fuzz('typed', 200, (mutator) => {
    const text = mutator.text(typed, pieces);
    const file = parseProvidersFile(
      mutator.below(4) ? text : Buffer.from(`\ufeff${text}`, 'utf16le'),
    );
    // A kit is written from this, and must open again.
    expect(() => parseProvidersFile(formatProvidersFile(file))).not.toThrow();
  });
});

test('a WebDAV listing', async () => {
  const response = (href) =>
    `<D:response><D:href>${href}</D:href><D:propstat><D:status>HTTP/1.1 200 OK</D:status></D:propstat></D:response>`;
  const hrefs = ['/dav/a%20b/', '/dav/a%20b/3fa9', 'https://nas.example/dav/a%20b/7c/'];
  const sound = `<?xml version="1.0"?><D:multistatus xmlns:D="DAV:">${hrefs.map(response).join('')}</D:multistatus>`;
  const pieces = [
    '',
    '&',
    '&#0;',
    '&amp;',
    '<![CDATA[',
    '<!--',
    '<?',
    '/../',
    '<__proto__/>',
    '<!ENTITY a "b">',
    '<a>'.repeat(3000),
  ];
  await fuzz('listing', 200, (mutator) => {
    const names = orRefuse(parseListing(mutator.text(sound, pieces)));
    for (const name of names) expect(name).toMatch(/^(?!\.\.?$)[^/]+$/);
    expect(parseListing(sound.slice(0, mutator.below(sound.length)))).toBeUndefined();
  });
});

test('what a node says on a socket', async () => {
  const bytes = new Uint8Array(LEAST_SOCKET_BYTES);
  const sound = [
    { received: 1000 },
    { received: 2000 },
    { status: 429, body: '{}', retryAfter: '1' },
  ];
  await fuzz('socket', 150, async (mutator) => {
    const messages = [mutator.json(sound)].flat().map((it) => {
      const text = JSON.stringify(it) ?? '';
      return mutator.pick([text, text, text, mutator.text(text, ['e999', '-']), Buffer.from(text)]);
    });
    class Socket {
      OPEN = 1;
      readyState = 1;
      send(data) {
        if (typeof data !== 'string') return;
        setImmediate(() => {
          for (const data of messages) this.onmessage?.({ data });
          this.onclose?.();
        });
      }
      close() {}
    }
    const progress = [0];
    const reply = await new PutSockets('http://node.test', Socket).put({}, bytes, {
      onProgress: (it) => progress.push(it),
    });
    // A report that repeats itself would keep a stalled put alive.
    expect(progress).toEqual([...new Set(progress)].sort((a, b) => a - b));
    expect(progress.at(-1)).toBeLessThanOrEqual(bytes.length);
    await orRefuse(reply).text();
  });
});
