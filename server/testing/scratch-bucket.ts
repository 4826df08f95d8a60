import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { afterAll, onTestFinished } from 'vitest';
import { parseProvidersFile } from '../../web/engine/providers/config.ts';
import type { S3Config } from '../../web/engine/providers/s3/address.ts';
import { emptyBucket } from './bucket.ts';
import { type BucketOptions, type Garage, startGarage } from './garage.ts';

/** Call it at the top of a test file. Garage starts with the first bucket, and ends with the file. */
export function garageBuckets(): (options?: BucketOptions) => Promise<S3Config> {
  let garage: Promise<Garage> | undefined;
  afterAll(async () => (await garage)?.close());
  return async (options) => {
    garage ??= startGarage();
    return (await garage).createBucket(options);
  };
}

/** A new folder, emptied after the test, in the first bucket that this providers file lists. */
export async function scratchPrefixIn(providersFile: string): Promise<S3Config> {
  const { providers } = parseProvidersFile(await readFile(providersFile));
  const bucket = providers.find((config) => config.type === 's3');
  if (!bucket) throw new Error(`${providersFile} lists no s3 provider.`);
  const config = { ...bucket, prefix: `strew-test-${randomUUID()}` };
  onTestFinished(() => emptyBucket(config));
  return config;
}
