import { Refusal } from '../../../web/engine/providers/index.ts';
import { errnoOf } from './files.ts';

export type Denial = 'not-readable' | 'not-writable';

/** Runs `work`, and turns a failure of the disk into a `Refusal`. */
export async function onDisk<T>(denial: Denial, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const errno = errnoOf(cause);
    switch (errno) {
      case undefined:
        throw cause;
      case 'ENOSPC':
      case 'EDQUOT':
        throw new Refusal('disk-full', undefined, { cause });
      case 'EFBIG':
        throw new Refusal('disk-full', 'it takes no file this large', { cause });
      case 'EACCES':
      case 'EPERM':
      case 'EROFS':
        throw new Refusal(denial, errno, { cause });
      default:
        throw new Refusal('failed', errno, { cause });
    }
  }
}
