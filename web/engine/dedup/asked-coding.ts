import { StrewError } from '../errors.ts';
import { type Coding, formatLayout, schemeById } from '../schemes/index.ts';
import { count } from '../util/index.ts';
import type { CodingRequest } from './coding-choice.ts';

/**
 * Refuses a coding whose r fell below the vault's only to make room for the rest of the request.
 * `formatR` spells an r as the caller's user would type it.
 */
export function refuseUnaskedR(
  coding: Coding,
  request: CodingRequest,
  vault: { r: number; providers: number; setsZone?: boolean },
  formatR: (r: number) => string,
): void {
  const isFixedByZone = !vault.setsZone && schemeById(coding.scheme).deduplication !== undefined;
  if (request.r !== undefined || coding.r >= vault.r || isFixedByZone) return;
  const losses = coding.r === 0 ? 'no loss' : count(coding.r, 'loss', 'losses');
  throw new StrewError(
    'invalid',
    `On ${count(vault.providers, 'provider')} that leaves ${coding.scheme}, ` +
      `${formatLayout(coding)}, which survives ${losses}, where this vault’s files survive ` +
      `${vault.r}. Add ${formatR(coding.r)} to accept that.`,
  );
}
