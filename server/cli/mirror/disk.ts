import { createCipheriv, createHmac, createSecretKey } from 'node:crypto';
import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import type { BlockPrimitives, BlockStore, Keyring } from '../../../web/engine/index.ts';
import { Mirror } from '../../../web/engine/index.ts';
import { readAt, writeAt } from '../../node/util/files.ts';
import { failingAs } from '../failures.ts';

const ZERO_COUNTER = new Uint8Array(16);
const FLAGS = {
  // A pipe that has taken the file's place must not block the opening.
  read: constants.O_RDONLY | constants.O_NONBLOCK,
  // The storage is not trusted, and a link there could lead to any file on this computer.
  write: constants.O_RDWR | constants.O_NONBLOCK | constants.O_NOFOLLOW,
};

/** Node's WebCrypto sends each call to another thread, which takes longer than a block does. */
export const NODE_PRIMITIVES: BlockPrimitives = {
  async hmacSha256(rawKey) {
    const key = createSecretKey(rawKey);
    return async (data) => createHmac('sha256', key).update(data).digest();
  },
  async aesCtr(key, input, output) {
    output.set(createCipheriv('aes-256-ctr', key, ZERO_COUNTER).update(input));
  },
};

export function storeOf(handle: FileHandle): BlockStore {
  return {
    length: async () => (await handle.stat()).size,
    read: (offset, target) =>
      readAt(handle, target, offset).catch(failingAs('Cannot read the mirror')),
    write: (offset, bytes) => writeAt(handle, bytes, offset),
    truncate: (length) => handle.truncate(length),
    sync: () => handle.datasync(),
  };
}

/** Opens the mirror for the length of `task`. A writer must hold its lock. */
export async function withMirror<Result>(
  path: string,
  access: keyof typeof FLAGS,
  keyring: Keyring,
  task: (mirror: Mirror) => Promise<Result>,
): Promise<Result> {
  const handle = await open(path, FLAGS[access]).catch(failingAs('Cannot open the mirror'));
  try {
    return await task(await Mirror.open(storeOf(handle), keyring));
  } finally {
    await handle.close();
  }
}
