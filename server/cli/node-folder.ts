import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { quote, StrewError } from '../../web/engine/index.ts';
import { MARKER_FILE } from '../node/objects/store-folder.ts';
import { inDataFolder, prepareDataFolder } from '../node/storage/data-folder.ts';
import { FolderStore } from '../node/storage/folder-store.ts';
import { ignoring, readTextIfPresent } from '../node/util/files.ts';
import { note } from './output.ts';

export interface NodeFolderOptions {
  data: string;
  json?: boolean;
  signal: AbortSignal;
}

type Use = 'read' | 'change' | 'create';

export function adminCommand(
  parent: Command,
  nameAndArguments: string,
  description: string,
): Command {
  return parent
    .command(nameAndArguments, { isDefault: nameAndArguments === 'ls' })
    .description(description)
    .addHelpText('after', '\nIt also needs --data DIR, the node’s data folder, and takes --json.');
}

/** Runs an operator's command on a node's data folder. Only `create` may make a new one. */
export function withNodeFolder<T>(data: string, use: Use, work: () => Promise<T>): Promise<T> {
  return inDataFolder(data, async () => {
    if (use !== 'read') await refuseRootInOthersFolder(data);
    if (
      (await readTextIfPresent(join(data, MARKER_FILE)).catch(ignoring('ENOTDIR'))) !== undefined
    ) {
      await new FolderStore(data).checkPresent();
    } else if (use === 'create') {
      await prepareDataFolder(data);
      note(`Started a new node's data folder in ${data}.`);
    } else {
      throw new StrewError(
        'not-found',
        `${quote(data)} is not a node's data folder. Check --data.`,
      );
    }
    return work();
  });
}

/** The files would be root's alone, and the node could not read them. */
async function refuseRootInOthersFolder(data: string): Promise<void> {
  const owner = (await stat(data).catch(ignoring('ENOENT')))?.uid ?? 0;
  if (process.getuid?.() !== 0 || owner === 0) return;
  throw new StrewError(
    'invalid',
    `${quote(data)} belongs to user ${owner}, who could not read what root writes there. ` +
      `Run this as that user: sudo -u '#${owner}' strew …`,
  );
}
