import { StrewError } from '../errors.ts';
import { count } from '../util/index.ts';
import { type Coding, schemeById } from './registry.ts';
import { type Layout, pieceCount, type Scheme } from './scheme.ts';

/** Each piece needs its own non-zero point of GF(2^8). */
export const MAX_PIECES = 255;
const PREFERRED = { k: 4, r: 2, z: 2 };
/** Among equals, storage is given up before secrecy, and secrecy before losses. */
const GIVING_ORDER = ['k', 'z', 'r'] as const;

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
 * Completes a request: what it leaves open comes as near to `defaults` as the limits allow. What it
 * states is never changed; if that cannot work, this throws a `LayoutError`.
 */
export function chooseCoding(
  schemeId: string,
  request: Partial<Layout>,
  limits: LayoutLimits,
  defaults: Partial<Layout> = {},
): Coding {
  const scheme = schemeById(schemeId);
  const wanted = {
    k: request.k ?? defaults.k ?? PREFERRED.k,
    r: request.r ?? defaults.r ?? PREFERRED.r,
    z: request.z ?? (scheme.family === 'secret-sharing' ? defaults.z || PREFERRED.z : 0),
  };
  const bounds = boundsOf(scheme, limits);
  const most = Math.min(limits.providers, MAX_PIECES);
  const start = layoutOf((name) => clamp(Math.round(wanted[name]) || 0, bounds[name]));
  const smallest = layoutOf((name) => request[name] ?? bounds[name][0]);
  const isKOpen = request.k === undefined;

  const reason = whyNotAllowed(scheme, smallest, limits) ?? whyTooMany(smallest, wanted, most);
  if (!reason) return { scheme: scheme.id, ...shrink(start, smallest, most, isKOpen) };
  const least = layoutOf((name) => bounds[name][0]);
  const nearest =
    pieceCount(least) <= most
      ? { scheme: scheme.id, ...shrink(start, least, most, isKOpen) }
      : undefined;
  throw new LayoutError(reason, nearest);
}

function layoutOf(value: (name: keyof Layout) => number): Layout {
  return { k: value('k'), r: value('r'), z: value('z') };
}

function clamp(value: number, [least, most]: [number, number]): number {
  return Math.min(most, Math.max(least, value));
}

function boundsOf(scheme: Scheme, limits: LayoutLimits): Record<keyof Layout, [number, number]> {
  return {
    k: [Math.max(scheme.leastK, limits.leastK?.k ?? 1), MAX_PIECES],
    r: [0, limits.maxR ?? MAX_PIECES],
    z: scheme.family === 'secret-sharing' ? [1, MAX_PIECES] : [0, 0],
  };
}

/**
 * Down to `most` pieces, and no number below its `floor`. A k that nobody asked for gives way
 * first, which costs only storage. Otherwise the largest number does, so that 10-of-16 on six
 * providers becomes 3-of-6 and not six copies.
 */
function shrink(start: Layout, floor: Layout, most: number, isKOpen: boolean): Layout {
  const layout = { ...start };
  while (pieceCount(layout) > most) {
    const spare = GIVING_ORDER.filter((name) => layout[name] > floor[name]);
    const largest = spare.reduce((a, b) => (layout[b] > layout[a] ? b : a));
    layout[isKOpen && spare.includes('k') ? 'k' : largest] -= 1;
  }
  return layout;
}

function whyNotAllowed(scheme: Scheme, layout: Layout, limits: LayoutLimits): string | undefined {
  const { k, r, z } = layout;
  for (const [name, value] of Object.entries(layout)) {
    if (!Number.isInteger(value)) return `${name} must be a whole number, not ${value}.`;
    if (value < 0 && name !== 'k') return `${name} must be 0 or more, not ${value}.`;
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
  return undefined;
}

/** `smallest` has what the request states, and the least of what it leaves open. */
function whyTooMany(smallest: Layout, wanted: Layout, most: number): string | undefined {
  if (pieceCount(smallest) <= most) return undefined;
  const even = pieceCount(smallest) < pieceCount(wanted) ? 'Even ' : '';
  const pieces = `${even}${formatLayout(smallest)} makes ${count(pieceCount(smallest), 'piece')}`;
  if (most === MAX_PIECES) return `${pieces}, and the most is ${MAX_PIECES}.`;
  const providers = `${most === 1 ? 'is' : 'are'} only ${count(most, 'provider')}`;
  return `${pieces}, each for a provider of its own, but there ${providers}.`;
}
