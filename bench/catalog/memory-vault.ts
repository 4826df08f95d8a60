import { buffer } from 'node:stream/consumers';
import { createVault } from '../../web/engine/create.ts';
import { ProviderError } from '../../web/engine/errors.ts';
import type { ByteRange, ObjectKind, ObjectName } from '../../web/engine/format/index.ts';
import { openVault } from '../../web/engine/open.ts';
import { type ListPage, MAX_PAGE_NAMES, type Provider } from '../../web/engine/providers/index.ts';
import type { FileSource } from '../../web/engine/transfer/index.ts';
import type { Tuning } from '../../web/engine/tuning.ts';
import { at, type Bytes, chunksOf, MIB, range } from '../../web/engine/util/index.ts';
import type { Vault } from '../../web/engine/vault.ts';
import { inlinePlatform } from '../harness/inline-platform.ts';
import { contentOf, FILES_PER_FOLDER } from './fill.ts';

const PROVIDERS = 6;
const FILES_PER_UPLOAD = 100_000;
/** One after each large upload and none during it, which makes filling quicker. */
const FEW_SNAPSHOTS = { tailCharacters: 4 * MIB };

/** Counts its requests, and the bytes that it is sent. */
export class MemoryProvider implements Provider {
  readonly objects = new Map<ObjectName, Bytes>();
  requests = 0;
  writtenBytes = 0;

  async put(name: ObjectName, bytes: Bytes): Promise<void> {
    this.requests += 1;
    this.writtenBytes += bytes.length;
    this.objects.set(name, bytes.slice());
  }

  async get(name: ObjectName, { offset, length }: ByteRange): Promise<Bytes> {
    this.requests += 1;
    const bytes = this.objects.get(name);
    if (!bytes) throw new ProviderError('absent', 'no such object');
    return bytes.slice(offset, offset + length);
  }

  async list(kind: ObjectKind, after: ObjectName | undefined): Promise<ListPage> {
    this.requests += 1;
    const names = this.namesOf(kind).filter((name) => name > (after ?? ''));
    return { names: names.sort().slice(0, MAX_PAGE_NAMES), more: names.length > MAX_PAGE_NAMES };
  }

  async delete(name: ObjectName): Promise<void> {
    this.requests += 1;
    this.objects.delete(name);
  }

  namesOf(kind: ObjectKind): ObjectName[] {
    return [...this.objects.keys()].filter((name) => name.startsWith(kind));
  }
}

export interface MemoryVault {
  vault: Vault;
  providers: MemoryProvider[];
  /** As another device would, with an empty cache. */
  openCold(): Promise<Vault>;
}

/** A 4+2 vault that is filled by uploads, and sooner than a disk would let it be. */
export async function withMemoryVault<Value>(
  files: Iterable<FileSource>,
  tuning: Partial<Tuning>,
  task: (filled: MemoryVault) => Promise<Value>,
): Promise<Value> {
  const providers = range(0, PROVIDERS).map(() => new MemoryProvider());
  const platform = await inlinePlatform(({ name }) => at(providers, Number(name)));
  const file = {
    providers: providers.map((_, i) => ({ type: 'folder' as const, path: `/${i}`, name: `${i}` })),
  };
  const filler = await createVault(platform, file, { tuning: { ...tuning, ...FEW_SNAPSHOTS } });
  let last: FileSource[] = [];
  try {
    for (const sources of chunksOf(files, FILES_PER_UPLOAD)) {
      sources.unshift(...last);
      last = sources.splice(-FILES_PER_FOLDER);
      if (sources.length > 0) await store(filler, sources);
    }
  } finally {
    await filler.close();
  }
  const openCold = (): Promise<Vault> => openVault(platform, file, { tuning });
  const vault = await openCold();
  try {
    // This makes the snapshot that is due by the usual rule.
    await store(vault, last);
    return await task({ vault, providers, openCold });
  } finally {
    await vault.close();
  }
}

export async function store(vault: Vault, sources: FileSource[]): Promise<void> {
  const upload = vault.upload(sources);
  await upload.done;
  if ((await upload.settled) !== vault.r) throw new Error('An upload fell short.');
  await vault.settled();
}

/** Fails unless the file has the bytes of `sourceOf(index)`. */
export async function checkFile(vault: Vault, path: string, index: number): Promise<void> {
  const entry = await vault.get(path);
  if (entry.type !== 'file' || !contentOf(index).equals(await buffer(vault.read(entry))))
    throw new Error(`"${path}" is not as it was stored.`);
}
