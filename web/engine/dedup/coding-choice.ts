import { StrewError } from '../errors.ts';
import type { VaultParts } from '../parts.ts';
import { chooseCoding, type LayoutLimits } from '../schemes/layouts.ts';
import { type Coding, DEFAULT_SCHEME, schemeById } from '../schemes/registry.ts';
import type { Layout } from '../schemes/scheme.ts';
import type { Zones } from './zones.ts';

/** What is left out comes from the vault's default, as far as that fits. */
export interface CodingRequest extends Partial<Layout> {
  scheme?: string | undefined;
  /** Admits `rs` and `ida`, which let providers read the data. For benchmarks. */
  allowBaseline?: boolean | undefined;
}

export function defaultCodingOf({ catalog, roots }: VaultParts, zones: Zones): Coding {
  const chosen = catalog.view.choice?.coding;
  if (!chosen)
    return { scheme: DEFAULT_SCHEME, k: roots.vaultConfig.k, r: roots.vaultConfig.r, z: 0 };
  return schemeById(chosen.scheme).deduplication ? { ...chosen, ...zones.layout } : chosen;
}

export function limitsOf({ roots: { vaultConfig } }: VaultParts): LayoutLimits {
  return { providers: vaultConfig.providers.length, maxR: vaultConfig.r };
}

export function codingFor(parts: VaultParts, zones: Zones, request: CodingRequest): Coding {
  const { k, r, z } = request;
  const defaults = defaultCodingOf(parts, zones);
  const { id, family, deduplication } = schemeById(request.scheme ?? defaults.scheme);
  if (deduplication) return zones.codingFor(id, { k, r, z });
  if (family === 'baseline' && !request.allowBaseline) {
    throw new StrewError(
      'invalid',
      `${id} lets providers read the data. It is only for benchmarks.`,
    );
  }
  const { vaultConfig } = parts.roots;
  const layout = id === defaults.scheme ? defaults : { k: vaultConfig.k, r: vaultConfig.r };
  return chooseCoding(id, { k, r, z }, limitsOf(parts), layout);
}
