import { randomBytes, toHex } from '../util/index.ts';
import type { ProviderSet } from './provider-set.ts';
import type { TrackedProvider } from './tracked.ts';

const HASH_BYTES = 32;

/**
 * Each provider's refusal, or undefined if these credentials may delete. It finds out by deleting a
 * pack that does not exist, at one provider after another until one allows it.
 */
export async function deletingRefusals(
  { providers }: ProviderSet,
  signal: AbortSignal,
): Promise<Map<TrackedProvider, unknown> | undefined> {
  const name = `packs/${toHex(randomBytes(HASH_BYTES))}` as const;
  const refusals = new Map<TrackedProvider, unknown>();
  for (const provider of providers.filter(({ id }) => id)) {
    try {
      await provider.delete(name, { signal });
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      refusals.set(provider, error);
    }
  }
  return refusals;
}
