import { type FileSource, type Source, splitPath, type Vault } from '../../engine/index.ts';
import { photoKindOf } from './kinds.ts';

/** Gives an upload's pictures and films their thumbnails. The code for that loads only if it has any. */
export function makeThumbnails(
  vault: Vault,
  sources: readonly Source[],
  done: Promise<unknown>,
): void {
  const photos = sources.filter(
    (it): it is FileSource => it.type === 'file' && !!photoKindOf({ ...it, ...splitPath(it.path) }),
  );
  if (photos.length === 0) return;
  import('./vault-thumbnails.ts')
    .then(({ VaultThumbnails }) => VaultThumbnails.of(vault).follow(photos, done))
    // Those that are left are made when they are first seen.
    .catch(() => {});
}
