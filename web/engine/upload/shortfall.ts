import { TooFewProvidersError } from '../errors.ts';
import type { ProviderSet } from '../providers/index.ts';

/** A step gives up at the first provider too many. This adds those that have failed besides. */
export function withAllMissing(
  error: TooFewProvidersError,
  providerSet: ProviderSet,
): TooFewProvidersError {
  const failed = providerSet.ids.filter((id) => !providerSet.isUsable(id));
  const named = new Set(error.missing.map(({ provider }) => provider));
  const others = providerSet.problemsOf(failed).filter(({ provider }) => !named.has(provider));
  if (others.length === 0) return error;
  const labels = providerSet.providers.map(({ label }) => label);
  const missing = [...error.missing, ...others].sort(
    (a, b) => labels.indexOf(a.provider) - labels.indexOf(b.provider),
  );
  const left = Math.max(0, providerSet.ids.length - missing.length);
  const available = Math.min(error.available, left);
  return new TooFewProvidersError(error.task, error.needed, available, missing);
}
