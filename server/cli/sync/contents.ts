import { createHash, type Hash } from 'node:crypto';
import {
  ByteSplitter,
  type Bytes,
  type FileSource,
  inStorageOrder,
  type ListedVersion,
  type Vault,
} from '../../../web/engine/index.ts';

const STEP_BYTES = 1024 * 1024;
const DIGEST_DIGITS = 32;

/** Sums up a file's bytes, or a link's target. */
export class Digest {
  readonly #hash: Hash;

  constructor({ link }: { link?: string | undefined }) {
    this.#hash = createHash('sha256').update(JSON.stringify(link ?? null));
  }

  async *passing(bytes: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
    for await (const part of bytes) {
      this.#hash.update(part);
      yield part;
    }
  }

  async of(bytes: AsyncIterable<Bytes>): Promise<string> {
    for await (const part of bytes) this.#hash.update(part);
    return this.end();
  }

  end(): string {
    return this.#hash.digest('hex').slice(0, DIGEST_DIGITS);
  }
}

export function digestOfSource(source: FileSource, signal: AbortSignal): Promise<string> {
  async function* parts(): AsyncGenerator<Bytes> {
    const buffer = new Uint8Array(Math.min(source.size, STEP_BYTES));
    // An empty file is read too, which waits for the tick of its stamp to end.
    for (let offset = 0; offset === 0 || offset < source.size; offset += STEP_BYTES) {
      signal.throwIfAborted();
      const part = buffer.subarray(0, source.size - offset);
      await source.read(offset, part);
      yield part;
    }
  }
  return new Digest(source).of(parts());
}

/** Gives `use` each item's bytes. Small files share requests. */
export async function readEach<Item extends { version: ListedVersion }>(
  { vault, signal }: { vault: Vault; signal: AbortSignal },
  items: readonly Item[],
  use: (item: Item, bytes: AsyncIterable<Bytes>) => Promise<void>,
  onFailure: (item: Item, error: unknown) => void,
): Promise<void> {
  const files = inStorageOrder(items.map((item) => ({ ...item.version.stored, item })));
  // A stream reads ahead, so a failure may belong to a later file. That one is then tried alone.
  for (let next = 0, isAlone = false; next < files.length; ) {
    const batch = files.slice(next, isAlone ? next + 1 : undefined);
    const stream = new ByteSplitter(vault.readAll(batch, { signal }));
    try {
      for (const { item, size } of batch) {
        signal.throwIfAborted();
        const bytes = stream.take(size);
        await use(item, bytes);
        // What is left unread must not become the next file's start.
        for await (const _ of bytes) signal.throwIfAborted();
        next += 1;
      }
      isAlone = false;
    } catch (error) {
      signal.throwIfAborted();
      if (vault.providers.filter(({ fault }) => !fault).length < vault.k) throw error;
      isAlone = batch.length > 1;
      const failed = isAlone ? undefined : files[next++];
      if (failed) onFailure(failed.item, error);
    } finally {
      await stream.close();
    }
  }
}
