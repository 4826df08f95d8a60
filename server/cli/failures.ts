import { getSystemErrorMap } from 'node:util';
import { messageOf, StrewError } from '../../web/engine/index.ts';
import { errnoOf } from '../node/util/files.ts';

/** A failure after the result was printed, so that JSON output needs no second document. */
export class PartlyDone extends Error {
  override name = 'PartlyDone';
}

/** A failure that the result has told in full, so that only the exit code is left to give. */
export class Reported extends Error {
  override name = 'Reported';
}

/** "permission denied", without the code, call and path that Node adds. */
export function causeOf(error: unknown): string {
  const errno = (error as NodeJS.ErrnoException | undefined)?.errno;
  return (errno !== undefined && getSystemErrorMap().get(errno)?.[1]) || messageOf(error);
}

/** Words a system error as "`what`: cause." Any other error stays as it is. */
export function systemFailure(what: string, cause: unknown): unknown {
  const errno = errnoOf(cause);
  if (errno === undefined) return cause;
  const code = errno === 'ENOENT' ? 'not-found' : 'failed';
  return new StrewError(code, `${what}: ${causeOf(cause)}.`, { cause });
}

/** `systemFailure`, for `catch`. */
export function failingAs(what: string): (error: unknown) => never {
  return (error) => {
    throw systemFailure(what, error);
  };
}
