import { StrewError } from '../errors.ts';
import { count } from '../util/text.ts';
import { type Coding, schemeById } from './registry.ts';
import { type Layout, pieceCount, type Scheme } from './scheme.ts';

/** Each piece needs its own non-zero point of GF(2^8). */
export const MAX_PIECES = 255;
const PREFERRED = { k: 4, r: 2, z: 2 };

export interface LayoutLimits {
  providers: number;
  /** A vault's r: its key and catalog survive no more losses than that. */
  maxR?: number;
  /** Raises the scheme's own least k, with the reason in words. */
  leastK?: { k: number; reason: string };
}

/** A layout that cannot work, with the nearest that can. */
export class LayoutError extends StrewError {
  override name = 'LayoutError';
  readonly reason: string;
  readonly nearest: Coding | undefined;

  constructor(reason: string, nearest: Coding | undefined) {
    const advice = nearest
      ? `The nearest layout that works is ${formatLayout(nearest)}.`
      : 'No layout of this scheme fits so few providers.';
    super('invalid', `${reason} ${advice}`);
    this.reason = reason;
    this.nearest = nearest;
  }
}

export function formatLayout({ k, r, z }: Layout): string {
  return z === 0 ? `k = ${k}, r = ${r}` : `k = ${k}, r = ${r}, z = ${z}`;
}

/**
 * Completes a wish: what it leaves open comes as near to `defaults` as the limits allow. What it
 * states is never changed; if that cannot work, this throws a `LayoutError`.
 */
export function chooseCoding(
  schemeId: string,
  wish: Partial<Layout>,
  limits: LayoutLimits,
  defaults: Partial<Layout> = {},
): Coding {
  const scheme = schemeById(schemeId);
  const wanted = {
    k: wish.k ?? defaults.k ?? PREFERRED.k,
    r: wish.r ?? defaults.r ?? PREFERRED.r,
    z: wish.z ?? (scheme.family === 'secret-sharing' ? defaults.z || PREFERRED.z : 0),
  };
  const completed = nearestLayout(scheme, wanted, limits, wish);
  if (completed) return { scheme: scheme.id, ...completed };
  const nearest = nearestLayout(scheme, wanted, limits, {});
  throw new LayoutError(
    whyImpossible(scheme, wanted, limits),
    nearest && { scheme: scheme.id, ...nearest },
  );
}

function boundsOf(scheme: Scheme, limits: LayoutLimits): Record<keyof Layout, [number, number]> {
  return {
    k: [Math.max(scheme.leastK, limits.leastK?.k ?? 1), MAX_PIECES],
    r: [0, limits.maxR ?? MAX_PIECES],
    z: scheme.family === 'secret-sharing' ? [1, MAX_PIECES] : [0, 0],
  };
}

/** Shrinks k first, which costs storage, and only then gives up secrecy and losses in turn. */
function nearestLayout(
  scheme: Scheme,
  wanted: Layout,
  limits: LayoutLimits,
  fixed: Partial<Layout>,
): Layout | undefined {
  const bounds = boundsOf(scheme, limits);
  const layout = { ...wanted };
  for (const name of ['k', 'r', 'z'] as const) {
    const [least, most] = bounds[name];
    layout[name] = Math.min(most, Math.max(least, Math.round(wanted[name]) || 0));
    if (fixed[name] !== undefined && layout[name] !== fixed[name]) return undefined;
  }
  while (pieceCount(layout) > Math.min(limits.providers, MAX_PIECES)) {
    const order = layout.z >= layout.r ? (['k', 'z', 'r'] as const) : (['k', 'r', 'z'] as const);
    const name = order.find((it) => fixed[it] === undefined && layout[it] > bounds[it][0]);
    if (!name) return undefined;
    layout[name] -= 1;
  }
  return layout;
}

function whyImpossible(scheme: Scheme, wanted: Layout, limits: LayoutLimits): string {
  const { k, r, z } = wanted;
  for (const [name, value] of Object.entries(wanted)) {
    if (!Number.isInteger(value) || value < 0) {
      return `${name} must be a whole number, 0 or more, not ${value}.`;
    }
  }
  if (k < 1) return 'k must be at least 1: it is the number of data pieces.';
  if (limits.leastK && k < limits.leastK.k) return limits.leastK.reason;
  if (k < scheme.leastK) return `With k = ${k}, one provider alone could read ${scheme.id} data.`;
  const sharesSecret = scheme.family === 'secret-sharing';
  if (sharesSecret && z < 1) return `${scheme.id} hides nothing unless z is at least 1.`;
  if (!sharesSecret && z > 0) return `${scheme.id} is not secret sharing, so it takes no z.`;
  if (r > (limits.maxR ?? r)) {
    return `r = ${r} is more than the vault’s own r = ${limits.maxR}, which no file can outlast.`;
  }
  const pieces = `${formatLayout(wanted)} makes ${pieceCount(wanted)} pieces`;
  return pieceCount(wanted) > MAX_PIECES
    ? `${pieces}, and the most is ${MAX_PIECES}.`
    : `${pieces}, each for a provider of its own, but there ${limits.providers === 1 ? 'is' : 'are'} ` +
        `only ${count(limits.providers, 'provider')}.`;
}
