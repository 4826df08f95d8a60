import type { Catalog } from '../catalog/index.ts';
import {
  type CodingRequest,
  codingFor,
  defaultCodingOf,
  limitsOf,
  refuseUnaskedR,
  type Zones,
} from '../dedup/index.ts';
import { messageOf, StrewError } from '../errors.ts';
import type { Membership } from '../membership/index.ts';
import {
  type Coding,
  chooseCoding,
  type Layout,
  type LayoutLimits,
  piecesNeeded,
  schemeById,
} from '../schemes/index.ts';
import { count, getOrAdd } from '../util/index.ts';

/** Without a scheme, each file keeps its own. A number that is left out is the vault's default. */
export interface RecodeRequest extends Omit<CodingRequest, 'allowBaseline'> {
  /** A folder or a file. Without one, the vault's key, catalog and default change too. */
  path?: string | undefined;
}

export type KeyLayout = Pick<Layout, 'k' | 'r'>;

export interface TargetParts {
  catalog: Catalog;
  membership: Membership;
  zones: Zones;
}

export function nameOfCoding({ scheme, k, r, z }: Coding): string {
  return [scheme, k, r, z].join();
}

/** What a request makes of the key and of each coding. It throws for one that cannot work. */
export class Target {
  /** Of data in the scheme that was asked for, or else in the vault's default one. */
  readonly coding: Coding;
  /** Undefined if the key's shares are to stay as they are. */
  readonly key: KeyLayout | undefined;
  readonly #request: RecodeRequest;
  readonly #parts: TargetParts;
  readonly #limits: LayoutLimits;
  readonly #codings = new Map<string, Coding>();

  constructor(parts: TargetParts, request: RecodeRequest) {
    const { membership, zones } = parts;
    const { path, scheme, k, r, z } = request;
    const { config } = membership;
    const providers = config.providers.length;
    const current = defaultCodingOf(parts, zones);
    const setsKey = !path && (k ?? r ?? z) !== undefined;
    // The nearest layout is no help to someone who wants the vault to grow.
    const lacking = (k ?? 0) + (r ?? 0) + (z ?? 0) - providers;
    if (k !== undefined && r !== undefined && lacking > 0) {
      throw new StrewError(
        'invalid',
        `That makes ${providers + lacking} shares, each for a provider of its own, but there are only ` +
          `${providers} providers. Add ${count(lacking, 'provider')} first, or choose smaller numbers.`,
      );
    }
    this.#request = request;
    this.#parts = parts;
    this.#limits = setsKey ? { providers } : limitsOf(membership);
    const { id, family } = schemeById(scheme ?? current.scheme);
    // The vault's own choice also refuses the schemes that hide nothing.
    this.coding =
      setsKey && family !== 'baseline'
        ? chooseCoding(id, { k, r, z }, this.#limits, {
            ...(id === current.scheme ? current : { k: config.k }),
            r: config.r,
          })
        : codingFor(parts, zones, { scheme, k, r, z });
    const leastR = setsKey ? config.r : current.r;
    refuseUnaskedR(
      this.coding,
      request,
      { r: leastR, providers, setsZone: setsKey },
      (r) => `r = ${r}`,
    );
    this.key = setsKey ? { k: piecesNeeded(this.coding), r: this.coding.r } : undefined;
    if (this.key && this.key.k < 2 && !config.passphrase) {
      throw new StrewError(
        'invalid',
        'With k = 1, each provider alone could open this vault. Set a passphrase first.',
      );
    }
  }

  /** What data in this coding becomes. */
  of(from: Coding): Coding {
    if (this.#request.scheme !== undefined || from.scheme === this.coding.scheme)
      return this.coding;
    return getOrAdd(this.#codings, nameOfCoding(from), () => {
      try {
        return this.#keepingScheme(from);
      } catch (cause) {
        const advice = `Some files use ${from.scheme}, which cannot take this layout: name a scheme for them.`;
        throw new StrewError('invalid', `${advice} ${messageOf(cause)}`, { cause });
      }
    });
  }

  #keepingScheme({ scheme, z }: Coding): Coding {
    const { k, r } = this.#request;
    if (!schemeById(scheme).deduplication) {
      const layout = { r: this.coding.r, z: z && (this.#request.z ?? z) };
      return chooseCoding(scheme, layout, this.#limits, { k: this.coding.k });
    }
    return this.key
      ? chooseCoding(scheme, this.key, this.#limits)
      : this.#parts.zones.codingFor(scheme, { k, r });
  }
}
