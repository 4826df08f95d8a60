import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type ProbeReport, type ProviderConfig, probeProvider } from '../../web/engine/index.ts';
import type { ProbeOptions } from '../../web/engine/providers/probe/checks.ts';
import { diagnose, mixedContentFinding } from '../../web/engine/providers/probe/diagnosis.ts';
import { errorFor, senselessList } from '../../web/engine/providers/s3/replies.ts';
import { MIB } from '../../web/engine/util/bytes.ts';
import { ACCESS_LEVELS, type Access } from '../node/access/levels.ts';
import { getTenant } from '../node/access/tenants.ts';
import { issueToken } from '../node/access/tokens.ts';
import { untilInEffect } from '../node/admin.ts';
import { DEFAULT_TENANT } from '../node/objects/tenant-folders.ts';
import { startNode } from '../node/start-node.ts';
import { keysIn, setCors } from '../testing/bucket.ts';
import { strewWith } from '../testing/cli/vaults.ts';
import { LACKS_GARAGE } from '../testing/garage.ts';
import { randomObject, storedFiles } from '../testing/objects.ts';
import { scratchFolder, scratchNode, scratchProxy, scratchServer } from '../testing/scratch.ts';
import { garageBuckets } from '../testing/scratch-bucket.ts';
import { createVault } from './api.ts';
import { connect } from './local-providers.ts';

const ORIGIN = 'https://drive.example.com';
/** Only for wording: no request goes to it. */
const ELSEWHERE = {
  type: 's3',
  endpoint: 'https://s3.example.com',
  bucket: 'files',
  region: 'r',
  accessKeyId: 'id',
  secretAccessKey: 'secret',
} as const;
const newBucket = garageBuckets();

const probe = (config: ProviderConfig, options?: ProbeOptions): Promise<ProbeReport> =>
  probeProvider({ connect }, config, options);

const statesOf = ({ checks }: ProbeReport): string =>
  checks.map(({ check, state }) => (state === 'passed' ? check : `${check}:${state}`)).join(' ');

/** The first failure, as "check: cause fix". */
function failureOf({ ok, checks }: ProbeReport): string {
  const { check, cause, fix } = checks.find(({ state }) => state === 'failed') ?? {};
  expect(ok).toBe(false);
  return `${check}: ${cause} ${fix}`;
}

test('a node and a folder pass, and are left as they were', async () => {
  const [node, path] = [await scratchNode(), await scratchFolder()];
  const report = await probe(node.config, { origin: ORIGIN, others: [{ type: 'folder', path }] });
  expect(report).toMatchObject({ ok: true, access: 'full', holdsVault: false });
  expect(statesOf(report)).toBe('reach cors credentials write read large distinct delete');
  expect(statesOf(await probe({ type: 'folder', path }))).toBe('reach write read delete');
  expect([...(await storedFiles(node.data)), ...(await storedFiles(path))]).toEqual([]);

  const { name, bytes } = await randomObject('roots', 10);
  await connect(node.config).put(name, bytes);
  expect(await probe(node.config)).toMatchObject({ ok: true, holdsVault: true });
});

test('each way of not getting in has its own fix', async () => {
  const node = await scratchNode();
  const at = (url: string): ProviderConfig => ({ ...node.config, url });
  const wrongToken = await probe({ ...node.config, token: 'wrong' });
  expect(statesOf(wrongToken)).toBe(
    'reach credentials:failed write:skipped read:skipped large:skipped delete:skipped',
  );
  expect(failureOf(wrongToken)).toContain('Copy the token again');
  expect(failureOf(await probe(at((await scratchServer()).url)))).toMatch(
    /^reach: Not a Strew node.*Check the address/,
  );
  const silent = await scratchServer(() => {});
  expect(failureOf(await probe(at(silent.url), { timeoutMs: 50 }))).toContain('answer in time');
  await node.stop();
  expect(failureOf(await probe(node.config))).toMatch(/^reach: Not reachable.*is running/);
  const path = join(await scratchFolder(), 'unmounted');
  expect(failureOf(await probe({ type: 'folder', path }))).toMatch(/^reach: .*Mount its disk/);
});

test.each([
  ['answers 413', MIB, (response) => response.writeHead(413).end('<html></html>')],
  ['answers 413', 4 * MIB, (response) => response.writeHead(413).end('<html></html>')],
  ['hangs up', MIB, (response) => response.destroy()],
])('a proxy that %s past %i bytes is found, with the fix', async (_, limit, refuse) => {
  const node = await scratchNode();
  const { url } = await scratchProxy(node.config.url, {
    intercept: ({ headers }, response) =>
      Number(headers['content-length']) > limit && !!refuse(response),
  });
  const report = await probe({ ...node.config, url });
  expect(failureOf(report)).toMatch(/^large: .*client_max_body_size 50m/);
  expect(await storedFiles(node.data)).toEqual([]);
});

test('a provider with no room for a large write is not blamed for a limit', async () => {
  const node = await scratchNode();
  const { url } = await scratchProxy(node.config.url, {
    intercept: ({ headers }, response) =>
      Number(headers['content-length']) > MIB && !!response.writeHead(507).end(),
  });
  const report = await probe({ ...node.config, url });
  expect(report.ok).toBe(true);
  expect(statesOf(report)).toContain('large:skipped');
});

test('read and append-only tokens are told apart', async () => {
  const node = await scratchNode();
  const tenant = await getTenant(node.data, DEFAULT_TENANT);
  const tokens = new Map<Access, string>();
  for (const access of ACCESS_LEVELS) {
    tokens.set(access, (await issueToken(node.data, { access, tenant })).token);
  }
  await untilInEffect();
  const probeWith = (access: Access): Promise<ProbeReport> =>
    probe({ ...node.config, token: tokens.get(access) ?? '' });
  const reading = await probeWith('read');
  expect(reading.access).toBe('read-only');
  expect(failureOf(reading)).toMatch(/^write: .*token with full access/);
  expect(failureOf(await probeWith('metrics'))).toMatch(/^credentials: /);

  await probeWith('append');
  const appending = await probeWith('append');
  expect(appending.access).toBe('append-only');
  expect(statesOf(appending)).toBe('reach credentials write read large:skipped delete:failed');
  const packs = async () => (await connect(node.config).list('packs', undefined)).names;
  expect(await packs()).toHaveLength(1);
  expect((await probeWith('full')).access).toBe('full');
  expect(await packs()).toEqual([]);
});

test('a node that serves other pages gets the option to add', async () => {
  const node = await startNode({ data: await scratchFolder(), port: 0, origins: [ORIGIN] });
  onTestFinished(node.close);
  const config = { type: 'node', url: node.url, token: node.token } as const;
  expect(await probe(config, { origin: ORIGIN })).toMatchObject({ ok: true });
  const { checks } = await probe(config, { origin: 'https://other.example' });
  expect(checks[1]).toMatchObject({ state: 'failed', paste: '--origin https://other.example' });
});

test('an invalid bucket name is named, whatever the service calls it', async () => {
  for (const code of ['InvalidBucketName', 'NoSuchBucket']) {
    const error = await errorFor(
      new Response(null, { status: 400 }),
      `<Error><Code>${code}</Code></Error>`,
      'key',
    );
    expect(diagnose({ ...ELSEWHERE, bucket: 'My_Files' }, 'reach', error).fix).toContain(
      'small letters',
    );
  }
});

test('plain HTTP is blamed only from an HTTPS page, and not on loopback', () => {
  expect(mixedContentFinding('http://nas.example:7401', ORIGIN)?.fix).toContain('https://');
  expect(mixedContentFinding('http://127.0.0.1:7401', ORIGIN)).toBeUndefined();
  expect(mixedContentFinding('http://nas.example:7401', 'http://localhost:7400')).toBeUndefined();
});

test('a node or a folder is recognised under a second address', async () => {
  const [node, folder] = [await scratchNode(), await scratchFolder()];
  await symlink(node.data, join(folder, 'link'));
  const others = [(await scratchNode()).config, { ...node.config, name: 'Attic' }];
  for (const twin of [
    node.config,
    { ...node.config, url: (await scratchProxy(node.config.url)).url },
    { type: 'folder', path: join(folder, 'link') } as const,
  ]) {
    expect(failureOf(await probe(twin, { others }))).toMatch(/^distinct: .*same provider as Attic/);
  }
  expect(await storedFiles(node.data)).toEqual([]);
});

test('a probe that is cancelled still deletes its object', async () => {
  const node = await scratchNode();
  const cancel = new AbortController();
  const { url } = await scratchProxy(node.config.url, {
    onRequest: (request) => request.url === '/v1/read' && cancel.abort(new Error('cancelled')),
  });
  const probing = probe({ ...node.config, url }, { signal: cancel.signal });
  await expect(probing).rejects.toThrow('cancelled');
  expect(await storedFiles(node.data)).toEqual([]);
});

test.each([
  ['SecondLevelDomainForbidden', '', 'Set the endpoint to https://files.s3.example.com.'],
  ['InvalidRequest', 'Content-MD5 HTTP header is required', 'no Object Lock'],
  ['ObjectLockedByBucketPolicy', '', 'no lock rule'],
])('a service that says %s gets its own fix', async (code, message, fix) => {
  const text = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  expect(diagnose(ELSEWHERE, 'write', await errorFor(400, text, 'id')).fix).toContain(fix);
});

test('a host that only happens to start with the bucket’s name gets the way out', () => {
  const fixAt = (endpoint: string) =>
    diagnose({ ...ELSEWHERE, endpoint }, 'reach', senselessList()).fix;
  expect(fixAt('https://files.example.co.uk')).toContain('add "/files" to the endpoint');
  expect(fixAt('https://files.example.com')).not.toContain('add "/files"');
});

describe.skipIf(LACKS_GARAGE)('a bucket', () => {
  test('without CORS gets a rule, and passes once that is pasted', async () => {
    const bucket = await newBucket();
    const before = await probe(bucket, { origin: ORIGIN });
    expect(statesOf(before)).toBe('reach cors:failed credentials clock write read large delete');
    const [rule] = JSON.parse(before.checks[1]?.paste ?? '');
    for (const flaw of [
      { ExposeHeaders: ['ETag'] },
      { AllowedMethods: ['GET', 'PUT'] },
      { AllowedOrigins: [ORIGIN, 'https://other.example.com'] },
    ]) {
      await setCors(bucket, [{ ...rule, ...flaw }]);
      expect(failureOf(await probe(bucket, { origin: ORIGIN }))).toMatch(/^cors: /);
    }
    await setCors(bucket, [rule]);
    expect(await probe(bucket, { origin: ORIGIN })).toMatchObject({ ok: true, access: 'full' });
    expect(await keysIn(bucket)).toEqual([]);
  });

  test.each([
    [{ bucket: 'nowhere' }, /^reach: .*Create the bucket "nowhere"/],
    [{ region: 'us-east-1' }, /^credentials: .*Set the region to "garage"/],
    [{ secretAccessKey: 'wrong' }, /^credentials: .*Copy the access key/],
    [{ accessKeyId: 'GKwrong' }, /^credentials: .*Copy the access key/],
  ])('with %j names the fix', async (mistake, fix) => {
    expect(failureOf(await probe({ ...(await newBucket()), ...mistake }))).toMatch(fix);
  });

  test('that is full, or whose key only reads, fails at the write', async () => {
    const full = await probe(await newBucket({ maxBytes: 1 }));
    expect(failureOf(full)).toMatch(/^write: It is full.*Raise the bucket’s quota/);
    expect(full.access).toBeUndefined();
    const readOnly = await probe(await newBucket({ write: false }));
    expect(failureOf(readOnly)).toMatch(/^write: .*s3:PutObject/);
    expect(readOnly.access).toBe('read-only');
  });

  test('behind a proxy that drops Range fails at the read', async () => {
    const bucket = await newBucket();
    const { url } = await scratchProxy(bucket.endpoint, {
      onRequest: ({ headers }) => delete headers.range,
    });
    expect(failureOf(await probe({ ...bucket, endpoint: url }))).toMatch(/^read: .*proxy/);
  });

  test('that keeps versions passes with a warning, which creating a vault repeats', async () => {
    const bucket = await newBucket();
    const { url } = await scratchProxy(bucket.endpoint, {
      intercept({ method }, response) {
        if (method === 'DELETE') response.setHeader('x-amz-delete-marker', 'true');
        return false;
      },
    });
    const report = await probe({ ...bucket, endpoint: url });
    expect(report).toMatchObject({ ok: true, access: 'full' });
    expect(report.checks.at(-1)).toMatchObject({ check: 'delete', state: 'warning' });
    expect(report.checks.at(-1)?.fix).toContain('lifecycle rule');
    const folders = ['one', 'two'].map((path) => ({ type: 'folder', path }));
    const strew = await strewWith([{ ...bucket, endpoint: url }, ...folders]);
    expect((await strew.ok('init', '--keyless')).stderr).toContain('The bucket keeps versions');

    const providers = [
      { ...(await newBucket()), endpoint: url },
      { type: 'folder', path: await scratchFolder() },
    ];
    const onWarning = vi.fn();
    const options = { passphrase: 'correct horse', k: 1, r: 1, onWarning };
    await (await createVault({ providers }, options)).close();
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining('The bucket keeps versions'));
  });

  test('works with a clock that is an hour off, and says so', async () => {
    const bucket = await newBucket();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const report = await probe(bucket);
    expect(statesOf(report)).toBe('reach credentials clock:warning write read large delete');
    expect(report.checks[2]?.cause).toContain('1 h 0 min behind');
    expect(report.ok).toBe(true);
  });

  test('is recognised under a second address and another prefix', async () => {
    const bucket = await newBucket();
    const twin = { ...bucket, endpoint: (await scratchProxy(bucket.endpoint)).url, prefix: 'b' };
    expect(failureOf(await probe(twin, { others: [bucket] }))).toMatch(/^distinct: /);
    expect(await probe(twin, { others: [await newBucket()] })).toMatchObject({ ok: true });
  });
});
