import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { createPrivateFolder, errnoOf } from '../util/files.ts';
import { FolderStore } from './folder-store.ts';

/** Creates the folder if it is missing, and marks it as a store. */
export async function prepareDataFolder(data: string): Promise<void> {
  await createPrivateFolder(data);
  await new FolderStore(data).prepare();
}

/** Runs `work`, and words a failure of the disk so that it names the folder. */
export async function inDataFolder<T>(data: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const errno = errnoOf(cause);
    if (errno === undefined && !(cause instanceof Refusal)) throw cause;
    const isNewer = cause instanceof Refusal && cause.refusal === 'newer-format';
    const reason = errno === 'EEXIST' ? 'it is a file' : messageOf(cause);
    throw new StrewError(
      isNewer ? 'newer-format' : 'invalid',
      `Cannot keep data in ${data}: ${reason}.`,
      { cause },
    );
  }
}
