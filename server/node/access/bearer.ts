import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { StrewError } from '../../../web/engine/errors.ts';
import { TOKEN_PATTERN } from '../../../web/engine/providers/index.ts';
import { readOrCreateFile } from '../util/files.ts';

/** The secret kept in a file that only this user can read, made at random on first use. */
export async function keepSecret(path: string): Promise<string> {
  const fresh = randomBytes(24).toString('hex');
  const secret = (await readOrCreateFile(path, `${fresh}\n`, 0o600)).trim();
  if (!TOKEN_PATTERN.test(secret)) {
    throw new StrewError('invalid', `${path} is empty or damaged. Delete it to get a new one.`);
  }
  return secret;
}

/** Tests an Authorization header. Comparing hashes keeps even the secret's length out of the time. */
export function bearerCheck(secret: string): (header: string | undefined) => boolean {
  const expected = sha256(secret);
  return (header) => {
    const offered = offeredToken(header);
    return offered !== undefined && timingSafeEqual(sha256(offered), expected);
  };
}

export function offeredToken(authorization: string | undefined): string | undefined {
  return /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
}

export function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
