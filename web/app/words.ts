import type { CoreBuild, ProviderConfig } from '../engine/index.ts';
import { addressOf, count, isNoTime, legibleName } from '../engine/index.ts';

export const BUILD_NAMES: Record<CoreBuild, string> = {
  'relaxed-simd': 'relaxed SIMD',
  simd: 'SIMD',
  scalar: 'scalar',
};

let knownProviders = (): readonly ProviderConfig[] => [];

/** Says where `withoutAddresses` learns which providers share a name. */
export function tellProvidersApart(providers: typeof knownProviders): void {
  knownProviders = providers;
}

/** The engine writes "Attic (https://…)". In a sentence the name is enough, unless two have it. */
export function withoutAddresses(text: string): string {
  const providers = knownProviders();
  const isShared = (name: string): boolean => providers.filter((it) => it.name === name).length > 1;
  let short = text;
  for (const it of providers) {
    const { name } = it;
    if (name && !isShared(name)) short = short.replaceAll(`${name} (${addressOf(it)})`, () => name);
  }
  // A provider that is not in the kit yet, or no longer, is known only by the shape of its URL.
  return short.replace(/ \((https?:\/\/[^\s)]*)\)/g, (whole, address) => {
    const name = providers.find((it) => addressOf(it) === address)?.name;
    return name && isShared(name) ? whole : '';
  });
}

/** Completes "survives …". */
export function lossOf(providers: number): string {
  return `the loss of any ${providers === 1 ? 'one provider' : count(providers, 'provider')}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatFactor(factor: number): string {
  return `${Number(factor.toFixed(2))}×`;
}

const times = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** A file system can report a time that no Date holds. */
export function formatTime(milliseconds: number): string {
  const date = new Date(milliseconds);
  return isNoTime(milliseconds) || Number.isNaN(date.getTime()) ? '–' : times.format(date);
}

/** Within a sentence: shortened, and isolated so that its direction cannot reorder the rest. */
export function quoted(stored: string): string {
  const name = legibleName(stored);
  const letters = [...name];
  return `“\u2068${letters.length > 60 ? `${letters.slice(0, 60).join('')}…` : name}\u2069”`;
}

/** One by its name, and several by their number. */
export function nameOrCount(items: readonly { name: string }[]): string {
  return items.length === 1 && items[0] ? quoted(items[0].name) : count(items.length, 'item');
}
