import { findEntry, notFound, slicesOf, storedZones } from '../catalog/index.ts';
import { defaultCodingOf } from '../dedup/index.ts';
import { StrewError, TooFewProvidersError } from '../errors.ts';
import { checkComplete } from '../gc/index.ts';
import type { LinkCopies } from '../links/index.ts';
import { MemberSurvey, problemOfSlot, requireUndisputed } from '../membership/index.ts';
import { type Coding, formatLayout, pieceCount, schemeById } from '../schemes/index.ts';
import { dataBytesOf } from '../transfer/index.ts';
import { getOrAdd, sum } from '../util/index.ts';
import { findSources, type Source } from './sources.ts';
import {
  type KeyLayout,
  nameOfCoding,
  type RecodeRequest,
  Target,
  type TargetParts,
} from './target.ts';

/** Data that goes from one coding to another. What files share counts once. */
export interface RecodeMove {
  from: Coding;
  to: Coding;
  bytes: number;
  /** About what it takes at the providers before and after, if it compresses as it did. */
  heldBytes: number;
  newBytes: number;
}

export interface RecodePlan {
  /** As the vault spells it; empty for all of the vault. */
  path: string;
  moves: RecodeMove[];
  /** Of all the moves. */
  bytes: number;
  /** Set if the key is to be shared afresh. */
  key: { from: KeyLayout; to: KeyLayout } | undefined;
  /** Set if the default for new files changes. */
  newDefault: Coding | undefined;
  /** Whether the deduplicating schemes get a new zone, since a zone has one layout for life. */
  startsZone: boolean;
  /** What files outside the path use too. It is recoded for them as well. */
  sharedBytes: number;
  /** What stays as it is, since it would leave files outside the path with less protection. */
  keptBytes: number;
  /** Share links that survive fewer losses than the vault will. Their addresses fix their layout. */
  weakerLinks: number;
}

export interface PlanParts extends TargetParts {
  links: LinkCopies;
}

/** Throws if the request must be refused. It writes nothing to any provider. */
export async function planRecode(
  parts: PlanParts,
  request: RecodeRequest,
  signal: AbortSignal,
): Promise<{ plan: RecodePlan; target: Target }> {
  const { catalog, membership, zones } = parts;
  const survey = await MemberSurvey.forWriting(membership, signal);
  requireUndisputed(membership);
  await catalog.sync(signal, { thorough: true });
  if (catalog.shortfall) throw catalog.shortfall;
  checkComplete(catalog);
  await zones.remember();
  const entry = request.path ? await findEntry(catalog, request.path) : { path: '' };
  if (!entry) throw notFound(request.path ?? '');
  const { path } = entry;
  const target = new Target(parts, { ...request, path });

  const byCoding = new Map<string, RecodeMove>();
  const shared = { sharedBytes: 0, keptBytes: 0 };
  for (const slice of await slicesOf(catalog)) {
    const found = await findSources(catalog, slice, { path, target, signal });
    for (const source of found.sources) addMove(byCoding, source);
    shared.sharedBytes += found.sharedBytes;
    shared.keptBytes += found.keptBytes;
  }
  const moves = [...byCoding.values()].sort((a, b) => b.bytes - a.bytes);
  if (request.r === undefined) refuseWeakening(moves);
  const { key, coding } = target;
  const differs = ({ k, r }: KeyLayout): boolean => !!key && (k !== key.k || r !== key.r);
  // A change that was cut short has left roots of both layouts, and either may be in force.
  const oldKey = [survey, ...survey.otherGenerations].map(({ config }) => config).find(differs);
  const codings = [coding, ...moves.map(({ to }) => to)];
  const hasZone =
    codings.some(({ scheme }) => schemeById(scheme).deduplication) ||
    (await storedZones(catalog)).size > 0;
  const isDefault = nameOfCoding(coding) === nameOfCoding(defaultCodingOf(parts, zones));
  const links = key ? [...(await parts.links.survivals()).values()] : [];
  requireAnswering(survey, Math.max(...codings.map(pieceCount)));
  const plan = {
    path,
    moves,
    bytes: sum(moves.map(({ bytes }) => bytes)),
    key: key && oldKey && { from: { k: oldKey.k, r: oldKey.r }, to: key },
    newDefault: path || isDefault ? undefined : coding,
    startsZone: hasZone && differs(zones.layout),
    ...shared,
    weakerLinks: links.filter(({ r }) => r < coding.r).length,
  };
  return { plan, target };
}

function addMove(moves: Map<string, RecodeMove>, { stripe, to, bytes }: Source): void {
  const { scheme, k, r, z } = stripe;
  const move = getOrAdd(moves, nameOfCoding(stripe), () => ({
    from: { scheme, k, r, z },
    to,
    bytes: 0,
    heldBytes: 0,
    newBytes: 0,
  }));
  const compressed = (bytes * stripe.length) / dataBytesOf(stripe);
  const coded = schemeById(to.scheme).deduplication ? bytes : compressed;
  move.bytes += bytes;
  move.heldBytes += Math.ceil((compressed * pieceCount(stripe)) / k);
  move.newBytes += Math.ceil((coded * pieceCount(to)) / to.k);
}

/** The default, or a zone, may have a lower r than files that were stored before it. */
function refuseWeakening(moves: readonly RecodeMove[]): void {
  const { from, to } = moves.find((it) => it.to.r < it.from.r) ?? {};
  if (!from || !to) return;
  throw new StrewError(
    'invalid',
    `Files with r = ${from.r} would get ${to.scheme}, ${formatLayout(to)}, and survive fewer ` +
      `losses. Add r = ${to.r} to accept that.`,
  );
}

/** With fewer, the new layout would start out weaker than it says. */
function requireAnswering({ slots }: MemberSurvey, needed: number): void {
  const absent = slots.filter(({ holding }) => !holding).map(problemOfSlot);
  const available = slots.length - absent.length;
  if (available < needed) throw new TooFewProvidersError('Recoding', needed, available, absent);
}
