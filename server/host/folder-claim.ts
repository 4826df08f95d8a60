import { StrewError } from '../../web/engine/errors.ts';
import { tryClaim } from '../node/util/claim.ts';

/** Keeps other try-outs off a data folder until the returned function is called. */
export async function claimFolder(data: string, port: number): Promise<() => Promise<void>> {
  const claim = await tryClaim(data, port);
  if ('release' in claim) return claim.release;
  const where = claim.port === 0 ? '' : ` and port ${claim.port}`;
  throw new StrewError(
    'invalid',
    `Strew is already running with ${data}${where} in use (process ${claim.pid}). ` +
      'Stop it first, or choose another --data and --port. ' +
      `If that process is not Strew, delete ${claim.claimsFolder}.`,
  );
}
