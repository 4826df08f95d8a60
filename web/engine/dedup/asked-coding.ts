import type { CodingRequest } from '../dedup/coding-choice.ts';
import { StrewError } from '../errors.ts';
import { formatLayout } from '../schemes/layouts.ts';
import { type Coding, schemeById } from '../schemes/registry.ts';
import { count } from '../util/text.ts';
import type { Vault } from '../vault.ts';

/**
 * As `vault.chooseCoding`, for callers that show nobody the layout first: r never gives way unasked
 * to make room for the rest of a request. `stating` is how the caller's user writes an r.
 */
export function askedCoding(
  vault: Vault,
  request: CodingRequest,
  stating: (r: number) => string,
): Coding {
  const coding = vault.chooseCoding(request);
  const usual = vault.coding.r;
  const isZones = schemeById(coding.scheme).deduplication !== undefined;
  if (request.r !== undefined || coding.r >= usual || isZones) return coding;
  const losses = coding.r === 0 ? 'no loss' : count(coding.r, 'loss', 'losses');
  throw new StrewError(
    'invalid',
    `On ${count(vault.limits.providers, 'provider')} that leaves ${coding.scheme}, ` +
      `${formatLayout(coding)}, which survives ${losses}, where this vault’s files survive ` +
      `${usual}. Add ${stating(coding.r)} to accept that.`,
  );
}
