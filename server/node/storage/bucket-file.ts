import { join } from 'node:path';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { OBJECT_KINDS } from '../../../web/engine/format/index.ts';
import type { S3Config } from '../../../web/engine/providers/index.ts';
import {
  addressOf,
  formatProvidersFile,
  parseProvidersFile,
  S3Provider,
} from '../../../web/engine/providers/index.ts';
import { tenantFolder, tenantNames } from '../objects/tenant-folders.ts';
import { readTextIfPresent, replaceFile } from '../util/files.ts';
import { askBucket } from './bucket-call.ts';
import { FolderStore } from './folder-store.ts';

// The data folder remembers its bucket. A node that was started on the wrong storage would tell
// its clients that their objects are gone, so neither a forgotten nor a mistyped option can do that.

const BUCKET_FILE = 'bucket.json';

export async function savedBucket(data: string): Promise<S3Config | undefined> {
  const path = join(data, BUCKET_FILE);
  const text = await readTextIfPresent(path);
  if (text === undefined) return undefined;
  try {
    const [config] = parseProvidersFile(text).providers;
    if (config?.type === 's3') return config;
    throw new Error('It names no bucket.');
  } catch (cause) {
    if (cause instanceof StrewError && cause.code === 'newer-format') {
      throw new StrewError(cause.code, `Cannot use ${path}. ${cause.message}`, { cause });
    }
    const message = `${path} is damaged. Delete it, and start with --bucket. ${messageOf(cause)}`;
    throw new StrewError('invalid', message, { cause });
  }
}

/** Sets the folder up for a bucket, or gives it a new key to the one that it has. */
export async function adoptBucket(data: string, config: S3Config): Promise<void> {
  const saved = await savedBucket(data);
  const text = formatProvidersFile({ providers: [config] });
  if (saved && formatProvidersFile({ providers: [saved] }) === text) return;
  const path = join(data, BUCKET_FILE);
  if (saved && addressOf(saved) !== addressOf(config)) {
    throw new StrewError(
      'invalid',
      `This node keeps its objects in ${addressOf(saved)}. ` +
        `To move it, copy them to ${addressOf(config)}, and then delete ${path}.`,
    );
  }
  if (!saved && (await holdsObjects(data))) {
    throw new StrewError(
      'exists',
      `${data} holds objects, which a node on a bucket would not serve. Give --data a new folder.`,
    );
  }
  await askBucket((options) => new S3Provider(config).list('roots', undefined, options)).catch(
    (error: Error) => {
      const reason = messageOf(error.cause ?? error);
      const message = `Cannot use ${addressOf(config)}: ${reason}. "strew probe" tells how to fix that.`;
      throw new StrewError('invalid', message, { cause: error });
    },
  );
  await replaceFile(path, text, 0o600);
}

async function holdsObjects(data: string): Promise<boolean> {
  for (const name of await tenantNames(data)) {
    const store = new FolderStore(tenantFolder(data, name));
    for (const kind of OBJECT_KINDS) {
      if ((await store.list(kind, undefined, 1)).names.length > 0) return true;
    }
  }
  return false;
}
