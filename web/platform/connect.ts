import { ProviderError } from '../engine/errors.ts';
import { type Provider, type ProviderConfig, providerTypeOf } from '../engine/providers/index.ts';

/** A provider that no page can reach counts as away, so that the vault opens with the others. */
export function connectInPage(config: ProviderConfig): Provider {
  const refuse = (): Promise<never> => Promise.reject(outOfReach());
  const away = { put: refuse, get: refuse, list: refuse, delete: refuse };
  return providerTypeOf(config).open?.(config) ?? away;
}

export function outOfReach(): ProviderError {
  return new ProviderError('permanent', 'a page reaches it only by the link of its "strew serve"');
}
