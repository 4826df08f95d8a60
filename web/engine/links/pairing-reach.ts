import type { Paired } from '../membership/index.ts';
import {
  addressOf,
  describeProvider,
  type ProviderConfig,
  providerTypeOf,
} from '../providers/index.ts';
import { reachOf } from './addresses.ts';

/** What will keep another device from the app at `app`, or from the vault's providers, in sentences. */
export function pairingWarnings(
  app: string,
  { kit: { providers }, hostToken }: Paired,
  k: number,
): string[] {
  const isLocal = (config: ProviderConfig): boolean =>
    !providerTypeOf(config).open || reachOf(addressOf(config)) === 'computer';
  // A host lends whatever it reaches itself.
  const local = hostToken ? [] : providers.filter(isLocal);
  const names = new Intl.ListFormat('en-GB').format(local.map(describeProvider));
  const effect =
    providers.length - local.length < k ? 'the vault will not open' : 'the vault has to do without';
  const warnings =
    local.length > 0 ? [`Only this computer reaches ${names}, so elsewhere ${effect}.`] : [];
  if (reachOf(app) === 'computer') {
    const advice = hostToken ? ['Start "strew serve" with --proxy, or with --host and TLS.'] : [];
    return [`Only this computer reaches the app at ${app}.`, ...advice, ...warnings];
  }
  return app.startsWith('https:') ? warnings : ['The app needs an https:// address.', ...warnings];
}
