import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StrewError } from '../errors.ts';
import { MIB } from '../util/bytes.ts';
import {
  describeProvider,
  formatProvidersFile,
  type ProvidersFile,
  parseProvidersFile,
} from './config.ts';
import { PROVIDER_TYPES } from './registry.ts';
import { bucketUrl } from './s3/address.ts';

const TOKEN = 'hunter2';
const NODE = { type: 'node', url: 'http://127.0.0.1:7401', token: TOKEN } as const;
const FOLDER = { type: 'folder', path: '/mnt/dïsk/strew' } as const;
const BUCKET = {
  type: 's3',
  endpoint: 'https://s3.example.com',
  bucket: 'files',
  region: 'eu-1',
  accessKeyId: 'GK1',
  secretAccessKey: TOKEN,
} as const;
const KIT: ProvidersFile = {
  vault: '0123456789abcdef'.repeat(2),
  providers: [{ ...NODE, name: 'Node 1' }, FOLDER, BUCKET],
};

const listing = (...providers: unknown[]) => JSON.stringify({ providers });

test('reads back a kit that it wrote, which states its version', () => {
  const text = formatProvidersFile(KIT);
  expect(JSON.parse(text).version).toBe(1);
  expect(parseProvidersFile(text)).toStrictEqual(KIT);
});

test('needs neither a version nor a vault', () => {
  expect(parseProvidersFile(listing(NODE))).toStrictEqual({ providers: [NODE] });
});

const windowsText = `\uFEFF${formatProvidersFile(KIT).replaceAll('\n', '\r\n')}`;

test.each([
  ['text', windowsText],
  ['UTF-8', Buffer.from(windowsText)],
  ['UTF-16LE', Buffer.from(windowsText, 'utf16le')],
  ['UTF-16BE', Buffer.from(windowsText, 'utf16le').swap16()],
])('reads %s with a byte-order mark and CRLF', (_, input) => {
  expect(parseProvidersFile(input)).toEqual(KIT);
});

test('tidies what was pasted', () => {
  const { providers } = parseProvidersFile(
    listing(
      { type: 'node', url: ' HTTP://127.0.0.1:7401// ', token: ` ${TOKEN}\r\n` },
      { ...NODE, url: 'https://Example.com:443/strew/' },
      { type: 'folder', path: `${FOLDER.path}/` },
      { type: 'folder', path: '/' },
      { ...BUCKET, endpoint: ` ${BUCKET.endpoint}/`, bucket: 's3://files/ ', prefix: ' /a//b/' },
    ),
  );
  expect(providers).toEqual([
    NODE,
    { ...NODE, url: 'https://example.com/strew' },
    FOLDER,
    { type: 'folder', path: '/' },
    { ...BUCKET, prefix: 'a/b' },
  ]);
});

test('understands comments, trailing commas, other spellings and spaces', () => {
  const typed = `// My vault
    { "Providers": [
      { "Type": "S3 ", "endpoint": "https://s3.example.com", "Bucket": "files", "region": "eu-1",
        "access_key_id": "GK1", "Secret Access Key": " ${TOKEN}\u00a0", "Prefix": " a ", /* old */ },
      { "type": "WebDAV", "URL": "https://nas.example/my vault/", "user_name": "me", "password": " a b ", "name": "" },
      { "type": "rclone", "remote": " My Drive:strew/ ", "name": null },
      { "type": "folder", "path": " C:\\\\strew " },
    ], }`;
  expect(parseProvidersFile(typed).providers).toStrictEqual([
    { ...BUCKET, prefix: 'a' },
    { type: 'webdav', url: 'https://nas.example/my%20vault', username: 'me', password: 'a b' },
    { type: 'rclone', remote: 'My Drive:strew' },
    { type: 'folder', path: 'C:\\strew' },
  ]);
});

test('a kit keeps a folder whose name ends in a space', () => {
  const kit = { ...KIT, providers: [{ ...FOLDER, path: '/mnt/disk ' }] };
  expect(parseProvidersFile(formatProvidersFile(kit))).toEqual(kit);
});

test.each([
  ['https://s3.example.com', 'https://s3.example.com/files'],
  ['https://s3.example.com/files', 'https://s3.example.com/files'],
  ['https://files.s3.example.com', 'https://files.s3.example.com'],
  ['https://files.example.com', 'https://files.example.com/files'],
  ['https://files.example.co.uk/files', 'https://files.example.co.uk/files'],
  ['https://files2.s3.example.com', 'https://files2.s3.example.com/files'],
])('the bucket "files" at %s is %s', (endpoint, url) => {
  expect(bucketUrl({ ...BUCKET, endpoint })).toBe(url);
});

test('takes 255 providers, and no more', () => {
  const folders = Array.from({ length: 256 }, (_, i) => ({ type: 'folder', path: `/disk${i}` }));
  expect(parseProvidersFile(listing(...folders.slice(1))).providers).toHaveLength(255);
  expect(() => parseProvidersFile(listing(...folders))).toThrow('more than 255 entries');
});

test('refuses a newer version before it looks at the rest', () => {
  expect(() => parseProvidersFile('{"version":2,"providers":{}}')).toThrow(
    expect.objectContaining({ code: 'newer-format' }),
  );
});

test.each<[string, string | Uint8Array]>([
  ['it is empty', ' \n'],
  ['it is larger than 1 MiB', listing(NODE) + ' '.repeat(MIB)],
  ['it is larger than 1 MiB', listing({ ...NODE, note: 'ü'.repeat(MIB / 2) })],
  ['it is not UTF-8 or UTF-16 text', Uint8Array.of(0x7b, 0xff)],
  ['it is not valid JSON', `{"token": ${TOKEN}}`],
  ['line 3: it is not valid JSON: a comma is missing', `{\n"app": "${TOKEN}"\n"vault": 1}`],
  ['it is not valid JSON: a text needs straight double quotes', `{"app": “${TOKEN}”}`],
  ['it is not valid JSON: it has an invisible character', `{\u00a0"app": "${TOKEN}"}`],
  ['it is not valid JSON: a comment starts with "//"', `# ${TOKEN}`],
  ['it is nested too deeply', '['.repeat(500_000)],
  ...['C:\\Users\\me', 'D:\\', '\\\\nas\\share'].map((path) => [
    'line 2: it is not valid JSON: a backslash starts no escape. In a Windows path',
    `{"providers": [\n{"type": "folder", "path": "${path}"}\n]}`,
  ]),
  [
    'line 2: "path" of provider 1 must not contain control characters. In a Windows path',
    '{"providers": [\n{"type": "folder", "path": "D:\\new\\backup"}\n]}',
  ],
  [
    'line 3: provider 1 has an unknown field "prefx". It takes "type", "endpoint"',
    `{"providers": [\n{"type": "s3",\n"prefx": "${TOKEN}"}]}`,
  ],
  ['provider 1 has an unknown field. It takes', listing({ ...NODE, [TOKEN]: '' })],
  ['provider 1 has an unknown field "prefix"', listing({ ...NODE, prefix: 'a' })],
  ['it has an unknown field "provider"', JSON.stringify({ provider: [NODE] })],
  ['provider 1 has "prefix" twice', listing({ ...BUCKET, prefix: 'a', Prefix: 'b' })],
  ...[
    `:sftp,ssh=${TOKEN}:x`,
    `box,ssh=${TOKEN}:x`,
    `--password-command=${TOKEN}:`,
    '-v:x',
    '/mnt/disk',
    'box',
  ].map((remote) => [
    '"remote" of provider 1 must be a name from "rclone listremotes"',
    listing({ type: 'rclone', remote }),
  ]),
  [
    '"remote" of provider 1 must have no ":" in its path',
    listing({ type: 'rclone', remote: `alias::sftp,ssh=${TOKEN}:x` }),
  ],
  [
    '"endpoint" of provider 1 is the address of a console',
    listing({ ...BUCKET, endpoint: 'https://eu-west-1.console.aws.amazon.com/s3' }),
  ],
  ['it must be a JSON object with a "providers" list', `"${TOKEN}"`],
  ['"providers" is missing', '{}'],
  ['"providers" must be a list', `{"providers":"${TOKEN}"}`],
  ['"providers" is empty', listing()],
  ['"version" must be the number 1', JSON.stringify({ ...KIT, version: '1' })],
  ['"vault" must be 32 hex digits', JSON.stringify({ ...KIT, vault: TOKEN })],
  ['provider 2 must be a JSON object', listing(NODE, TOKEN)],
  [
    '"type" of provider 2 must be one of the supported types: "node", "s3", "folder"',
    listing(NODE, { type: 'ftp', password: TOKEN }),
  ],
  ['"region" of provider 1 is missing', listing({ ...BUCKET, region: undefined })],
  ['"bucket" of provider 1 must be a bucket’s name', listing({ ...BUCKET, bucket: 'a/../b' })],
  ['"prefix" of provider 1 must be folder names', listing({ ...BUCKET, prefix: 'a/../b' })],
  [
    '"secretAccessKey" of provider 1 must be',
    listing({ ...BUCKET, secretAccessKey: `${TOKEN} 2` }),
  ],
  [
    `"bucket" of provider 2 is the same as provider 1's`,
    listing(BUCKET, { ...BUCKET, endpoint: `${BUCKET.endpoint}/files`, prefix: 'other' }),
  ],
  ['"token" of provider 1 is missing', listing({ ...NODE, token: undefined })],
  ['"token" of provider 1 is empty', listing({ ...NODE, token: ' ' })],
  ['"token" of provider 1 must be text', listing({ ...NODE, token: [TOKEN] })],
  ['"token" of provider 1 must be at most', listing({ ...NODE, token: `${TOKEN}\n…` })],
  ['"url" of provider 1 must start with http', listing({ ...NODE, url: TOKEN })],
  ['"url" of provider 1 is not a valid address', listing({ ...NODE, url: `http://a:${TOKEN}` })],
  ['"url" of provider 1 must not contain', listing({ ...NODE, url: `http://a:${TOKEN}@b` })],
  ['"url" of provider 1 must not contain', listing({ ...NODE, url: `http://a/#secret=${TOKEN}` })],
  ['"path" of provider 1 is empty', listing({ ...FOLDER, path: '' })],
  ['"name" of provider 1 must not contain control', listing({ ...NODE, name: 'a\u001b[2J' })],
  [
    `"url" of provider 3 is the same as provider 1's`,
    listing(NODE, FOLDER, { ...NODE, url: 'http://localhost:7401/' }),
  ],
  [
    `"path" of provider 2 is the same as provider 1's`,
    listing(FOLDER, { ...FOLDER, path: '/mnt//dïsk/./strew' }),
  ],
])('says that %s, without the token (%#)', (reason, input) => {
  const parse = () => parseProvidersFile(input);
  expect(parse).toThrow(`The providers file cannot be used: ${reason}`);
  expect(parse).toThrow(
    expect.objectContaining({ code: 'invalid', message: expect.not.stringContaining(TOKEN) }),
  );
});

test('any value in any field gives a file or a one-line error of ours', () => {
  const field = fc.constantFrom(
    'type',
    'url',
    'token',
    'path',
    'name',
    'endpoint',
    'bucket',
    'prefix',
  );
  fc.assert(
    fc.property(
      fc.constantFrom(NODE, FOLDER, BUCKET),
      field,
      fc.jsonValue(),
      (entry, key, value) => {
        try {
          parseProvidersFile(listing({ ...entry, [key]: value }));
        } catch (error) {
          expect(error).toBeInstanceOf(StrewError);
          expect(String(error)).toMatch(/^.* provider 1 .*$/);
        }
      },
    ),
    { numRuns: 1000 },
  );
});

test('describes a provider by name and address', () => {
  expect(describeProvider({ ...NODE, name: 'Node 1' })).toBe('Node 1 (http://127.0.0.1:7401)');
  expect(describeProvider(NODE)).toBe(NODE.url);
  expect(describeProvider({ ...BUCKET, prefix: 'a' })).toBe('https://s3.example.com/files/a');
  expect(describeProvider(FOLDER)).toBe(FOLDER.path);
});

test.each(PROVIDER_TYPES.filter(({ form }) => form))(
  'the form of $id asks for each field',
  (type) => {
    expect(type.form.fields.map(({ name }) => name).sort()).toEqual(
      Object.keys(type.fields).sort(),
    );
  },
);
