import { foldersAbove } from '../format/index.ts';
import { type Listings, type LocalFile, type StoredVersion, versionsAt } from './listings.ts';
import type { Step } from './plan.ts';
import { markSynced, settle } from './state.ts';

/**
 * Changes the listings as if the step had succeeded, so that a dry run can plan the next round.
 * `versionOf` makes up the version that an upload would add.
 */
export function rehearse<Version extends StoredVersion>(
  listings: Listings<Version>,
  step: Step<Version>,
  versionOf: (made: StoredVersion) => Version,
): void {
  const { local, vault, state } = listings;
  const { path } = step;
  const write = (to: string, { content, key, size, mode }: Version): LocalFile => {
    const file = { content: content ?? key, size, mode };
    local.files.set(to, file);
    return file;
  };
  const setCurrent = (current: Version | undefined): void => {
    vault.files.set(path, { current, others: versionsAt(vault, path) });
  };
  if ('copies' in step) for (const { version, to } of step.copies) write(to, version);
  switch (step.type) {
    case 'upload': {
      const file = { ...step.file, mode: step.mode ?? step.file.mode };
      const key = `planned ${versionsAt(vault, path).length} ${path}`;
      const version = versionOf({ ...file, key, record: key });
      local.files.set(path, file);
      setCurrent(version);
      for (const above of foldersAbove(path)) vault.folders.add(above);
      markSynced(listings, path, version, file);
      break;
    }
    case 'download': {
      const file = write(path, step.version);
      markSynced(listings, path, step.version, file);
      file.mode = step.mode ?? file.mode;
      break;
    }
    case 'adopt':
    case 'give-way':
      markSynced(listings, path, step.version, step.file);
      break;
    case 'settle':
      settle(listings, path, step.own);
      break;
    case 'set-aside':
    case 'delete':
    case 'trash':
    case 'forget':
      if (step.type === 'set-aside') local.files.set(step.to, local.files.get(path) as LocalFile);
      if (step.type === 'trash') setCurrent(undefined);
      local.files.delete(path);
      state.files.delete(path);
      break;
    case 'make-folder':
    case 'upload-folder':
    case 'adopt-folder':
      for (const side of [local, vault, state]) side.folders.add(path);
      break;
    default:
      for (const side of [local, vault, state]) side.folders.delete(path);
  }
}
