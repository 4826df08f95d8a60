import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findGarage } from '../../scripts/garage.mjs';
import type { S3Config } from '../../web/engine/providers/s3/address.ts';
import { freeAddresses } from './free-addresses.ts';

const PROGRAM = findGarage();
const REGION = 'garage';
/** Below it, a host name stands for a bucket. No name server knows it. */
export const S3_DOMAIN = 's3.garage.test';
const START_TIMEOUT_MS = 30_000;

/** For `skipIf`. In CI nothing is skipped, so the tests fail there instead. */
export const LACKS_GARAGE = PROGRAM === undefined && !process.env.CI;

export interface BucketOptions {
  /** What the key may do: everything by default. */
  write?: boolean;
  maxBytes?: number;
}

export interface Garage {
  /** A new, empty bucket with a key of its own, and no CORS rule. */
  createBucket(options?: BucketOptions): Promise<S3Config>;
  /** Publishes a whole bucket at the web endpoint, which tells buckets apart by the Host header. */
  publish(bucket: S3Config, enabled?: boolean): Promise<{ url: string; host: string }>;
  /** Stops the server and deletes its data. */
  close(): Promise<void>;
}

type Admin = <Reply>(call: string, body?: object) => Promise<Reply>;

/** A real Garage on free loopback ports. One serves all tests of a file. */
export async function startGarage(): Promise<Garage> {
  if (!PROGRAM) throw new Error('Garage is not installed. "npm test" installs it.');
  const folder = await mkdtemp(join(tmpdir(), 'strew-garage-'));
  const [rpc, s3, web, adminPort] = await freeAddresses(4);
  const secret = randomBytes(32).toString('hex');
  const settings = join(folder, 'garage.toml');
  await writeFile(
    settings,
    `metadata_dir = ${JSON.stringify(join(folder, 'meta'))}
     data_dir = ${JSON.stringify(join(folder, 'data'))}
     replication_factor = 1
     compression_level = "none"
     rpc_bind_addr = "${rpc}"
     rpc_public_addr = "${rpc}"
     rpc_secret = "${secret}"
     s3_api = { api_bind_addr = "${s3}", s3_region = "${REGION}", root_domain = ".${S3_DOMAIN}" }
     s3_web = { bind_addr = "${web}", root_domain = ".web.test" }
     admin = { api_bind_addr = "${adminPort}", admin_token = "${secret}" }`,
  );
  const server = spawn(PROGRAM, ['--config', settings, 'server'], {
    env: { ...process.env, RUST_LOG: 'error' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  server.stderr.on('data', (text) => {
    log = `${log}${text}`.slice(-2000);
  });
  const exited = once(server, 'exit');
  const kill = (): void => void server.kill('SIGKILL');
  process.once('exit', kill);
  const close = async (): Promise<void> => {
    process.off('exit', kill);
    kill();
    await exited;
    await rm(folder, { recursive: true, force: true });
  };

  const admin = adminAt(`http://${adminPort}`, secret);
  try {
    await takeRole(admin, () => server.exitCode === null);
  } catch (cause) {
    await close();
    throw new Error(`Garage did not start. ${log}`, { cause });
  }
  return {
    createBucket: (options) => createBucket(admin, `http://${s3}`, options),
    async publish({ bucket }, enabled = true) {
      const { id } = await admin<{ id: string }>(`GetBucketInfo?globalAlias=${bucket}`);
      const websiteAccess = { enabled, indexDocument: enabled ? 'index.html' : undefined };
      await admin(`UpdateBucket?id=${id}`, { websiteAccess });
      return { url: `http://${web}`, host: `${bucket}.web.test` };
    },
    close,
  };
}

function adminAt(url: string, token: string): Admin {
  return async (call, body) => {
    const response = await fetch(`${url}/v2/${call}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${token}` },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${call}: ${await response.text()}`);
    return response.json();
  };
}

/** A Garage stores nothing until its cluster's layout gives it a role. */
async function takeRole(admin: Admin, isRunning: () => boolean): Promise<void> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  let nodes: { id: string }[] | undefined;
  while (!nodes) {
    try {
      ({ nodes } = await admin<{ nodes: { id: string }[] }>('GetClusterStatus'));
    } catch (error) {
      if (!isRunning() || performance.now() > deadline) throw error;
      await sleep(25);
    }
  }
  const roles = nodes.map(({ id }) => ({ id, zone: 'test', capacity: 1e9, tags: [] }));
  await admin('UpdateClusterLayout', { roles });
  await admin('ApplyClusterLayout', { version: 1 });
}

async function createBucket(
  admin: Admin,
  endpoint: string,
  { write = true, maxBytes }: BucketOptions = {},
): Promise<S3Config> {
  const bucket = `files-${randomBytes(4).toString('hex')}`;
  const { id } = await admin<{ id: string }>('CreateBucket', { globalAlias: bucket });
  const { accessKeyId, secretAccessKey } = await admin<S3Config>('CreateKey', { name: bucket });
  const permissions = { read: true, write, owner: write };
  await admin('AllowBucketKey', { bucketId: id, accessKeyId, permissions });
  if (maxBytes) await admin(`UpdateBucket?id=${id}`, { quotas: { maxSize: maxBytes } });
  return { type: 's3', endpoint, bucket, region: REGION, accessKeyId, secretAccessKey };
}
