import { randomBytes, toHex } from '../util/index.ts';
import type { Action, Changes } from './changes.ts';
import { ACTION_ID_BYTES } from './schemas.ts';

export type ActionKind = 'stored' | 'restored' | 'version-removed' | 'expired';

export function newAction(kind?: ActionKind): Action {
  return { id: toHex(randomBytes(ACTION_ID_BYTES)), kind };
}

/** Only such a record names its action. */
export function changesTree({ files, folders, removals }: Changes): boolean {
  return files.length + folders.length + removals.length > 0;
}
