// The life of a frozen vault. It leaves rows and their removals on both sides of a snapshot.

import { setTimeout } from 'node:timers/promises';
import type { CodingRequest, Source, UploadOptions, Vault } from '../../../web/engine/index.ts';
import { blobSource } from '../../../web/engine/transfer/source.ts';
import type { Tuning } from '../../../web/engine/tuning.ts';
import {
  AWKWARD,
  BY_SCHEME,
  CHUNKING,
  DATED_FOLDERS,
  DEFAULT_SCHEME,
  FILES,
  type FrozenFiles,
  type FrozenVersion,
  pick,
  RETENTION,
  TRASHED,
  UNFINISHED,
} from './contents.ts';

/** Opens the vault as a new device, runs `work`, and closes it. */
export type Visit = (
  work: (vault: Vault) => Promise<unknown>,
  tuning?: Partial<Tuning>,
) => Promise<void>;

export const NO_SNAPSHOT = { tailRecords: Number.POSITIVE_INFINITY };
const FOLDERS = Object.entries(DATED_FOLDERS).map(
  ([path, modified]): Source => ({ type: 'folder', path, modified }),
);

export function sourceOf(path: string, { bytes, modified }: FrozenVersion): Source {
  return blobSource(path, new Blob([bytes]), modified);
}

export function currentOf(files: FrozenFiles): Source[] {
  return Object.entries(files).map(([path, [current]]) => sourceOf(path, current));
}

export async function store(
  vault: Vault,
  sources: Source[],
  options: UploadOptions & CodingRequest = {},
) {
  const upload = vault.upload(sources, { allowBaseline: true, ...options });
  const outcome = await upload.done;
  await upload.settled;
  if (outcome.skipped.length > 0) throw new Error(JSON.stringify(outcome.skipped));
  return outcome;
}

export async function storeByScheme(vault: Vault, files: FrozenFiles): Promise<void> {
  for (const source of currentOf(files)) {
    await store(vault, [source], { scheme: source.path.slice('schemes/'.length) });
  }
}

export async function beforeSnapshot(visit: Visit): Promise<void> {
  const [, second, first] = FILES['notes/plan.txt'];
  const [older, newer] = FILES['notes/restored.txt'];
  await visit(
    async (vault) => {
      await vault.retention.set(RETENTION);
      await vault.zones.setChunking(CHUNKING);
      await storeByScheme(vault, BY_SCHEME);
      await store(vault, [
        ...FOLDERS,
        ...currentOf({ ...AWKWARD, ...TRASHED, ...pick(FILES, 'shared/') }),
        sourceOf('plan.txt', first),
        sourceOf('notes/restored.txt', older),
        blobSource('removed after the snapshot', new Blob(['gone'])),
      ]);
      await store(vault, [sourceOf('plan.txt', second), sourceOf('notes/restored.txt', newer)]);
      await vault.move([{ from: 'plan.txt', to: 'notes/plan.txt' }]);
      const restored = { path: 'notes/restored.txt' };
      await vault.versions.restore(restored, (await vault.versions.list(restored))[1]);
      const chunking = { ...CHUNKING, fixed: true };
      await store(vault, currentOf(pick(FILES, 'disk.img')), { scheme: 'caont-rs', chunking });
      await vault.trash.add([await vault.get('old')]);
      await repack(vault, 'repacked/before the snapshot');
      await vault.setCoding({ scheme: DEFAULT_SCHEME });
    },
    { ...NO_SNAPSHOT, inlineExtents: 2 },
  );
}

/** Its pages are so small that the tree has two levels. */
export function makeSnapshot(visit: Visit): Promise<void> {
  return visit((vault) => store(vault, FOLDERS), { tailRecords: 1, pageCharacters: 1000 });
}

export async function afterSnapshot(visit: Visit): Promise<void> {
  await visit(async (vault) => {
    await store(vault, currentOf(pick(FILES, 'notes/plan.txt')));
    await vault.remove(await vault.get('removed after the snapshot'));
    await vault.trash.add([await vault.get('notes/draft.txt')]);
    await repack(vault, 'repacked/after the snapshot');
  });
}

/** Leaves a file in a stripe that is mostly dead, and collects. */
async function repack(vault: Vault, path: string): Promise<void> {
  const filler = blobSource('filler', new Blob([new Uint8Array(3000)]));
  await store(vault, [filler, ...currentOf(pick(FILES, path))]);
  await vault.remove(await vault.get(filler.path));
  const { repackedStripes } = await vault.gc();
  if (repackedStripes === 0) throw new Error(`${path} was not repacked.`);
}

export function leaveUnfinished(visit: Visit): Promise<void> {
  return visit(stopMidway, { ...NO_SNAPSHOT, stripeBytes: UNFINISHED.doneBytes / 2 });
}

async function stopMidway(vault: Vault): Promise<void> {
  const { path, bytes, modified, doneBytes } = UNFINISHED;
  const stop = new AbortController();
  const { signal } = stop;
  const read = async (offset: number, target: Uint8Array): Promise<void> => {
    if (offset >= doneBytes) await setTimeout(60_000, undefined, { signal });
    target.set(bytes.subarray(offset, offset + target.length));
  };
  const source: Source = { type: 'file', path, size: bytes.length, modified, read };
  const { k, r } = vault.coding;
  const upload = vault.upload([source], { threshold: k + r, signal });
  upload.done.catch(() => {});
  while ((await vault.pendingUploads())[0]?.doneBytes !== doneBytes) await setTimeout(50);
  stop.abort();
  await upload.settled;
}
