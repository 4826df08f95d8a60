import type { Catalog } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { Membership } from '../membership/index.ts';
import type { Layout } from '../schemes/index.ts';
import {
  type Coding,
  chooseCoding,
  DEFAULT_SCHEME,
  type LayoutLimits,
  schemeById,
} from '../schemes/index.ts';

/** What is left out comes from the vault's default, as far as that fits. */
export interface CodingRequest extends Partial<Layout> {
  scheme?: string | undefined;
  /** Admits `rs` and `ida`, which let providers read the data. For benchmarks. */
  allowBaseline?: boolean | undefined;
}

interface CodingParts {
  catalog: Catalog;
  membership: Membership;
}

/** The current zone, which fixes the layout of the deduplicating schemes. */
interface ZoneLayout {
  readonly layout: Layout;
  codingFor(scheme: Coding['scheme'], request: Partial<Layout>): Coding;
}

export function defaultCodingOf({ catalog, membership }: CodingParts, zones: ZoneLayout): Coding {
  const chosen = catalog.view.choice?.coding;
  if (!chosen)
    return { scheme: DEFAULT_SCHEME, k: membership.config.k, r: membership.config.r, z: 0 };
  return schemeById(chosen.scheme).deduplication ? { ...chosen, ...zones.layout } : chosen;
}

export function limitsOf({ config }: Membership): LayoutLimits {
  return { providers: config.providers.length, maxR: config.r };
}

export function codingFor(vault: CodingParts, zones: ZoneLayout, request: CodingRequest): Coding {
  const { k, r, z } = request;
  const defaults = defaultCodingOf(vault, zones);
  const { id, family, deduplication } = schemeById(request.scheme ?? defaults.scheme);
  if (deduplication) return zones.codingFor(id, { k, r, z });
  if (family === 'baseline' && !request.allowBaseline) {
    throw new StrewError(
      'invalid',
      `${id} lets providers read the data. It is only for benchmarks.`,
    );
  }
  const { config } = vault.membership;
  const layout = id === defaults.scheme ? defaults : { k: config.k, r: config.r };
  return chooseCoding(id, { k, r, z }, limitsOf(vault.membership), layout);
}
