import { ProviderError } from '../errors.ts';
import type { VaultParts } from '../parts.ts';
import { bucketUrl, type S3Config } from '../providers/config.ts';
import { readText, send } from '../providers/http.ts';
import { isMixedContent } from '../providers/loopback.ts';
import { CorsRefusal, PublicProvider } from '../providers/public.ts';
import { TrackedProvider } from '../providers/tracked.ts';
import { abortScope } from '../util/abort.ts';
import { gather } from '../util/async.ts';
import { equalBytes } from '../util/bytes.ts';
import { type Reach, reachOf, reachOfLink, whyUnfitAddress } from './addresses.ts';
import * as advice from './advice.ts';
import { beacon } from './plain-pack.ts';
import { PUBLIC_URLS } from './records.ts';

/** Each provider makes the URL longer. */
const MOST_PROVIDERS = 16;
const GRACE_MS = 3000;
const STALL_MS = 10_000;
/** There the browser itself applies CORS. */
const IS_BROWSER = typeof XMLHttpRequest !== 'undefined';

/** One of the vault's providers, and whether it can serve links now. */
export interface LinkHost {
  id: string;
  label: string;
  isBucket: boolean;
  /** What `setPublicUrl` was given. */
  publicUrl?: string | undefined;
  /** Where strangers read from it. Undefined when they cannot. */
  address?: string | undefined;
  /** Why they cannot or, beside an address, a warning. */
  advice?: advice.Advice | undefined;
}

/** What a link that is made now would be like. */
export interface LinkPlan {
  hosts: LinkHost[];
  /** The providers that it would use, of which any k serve it. None when too few can. */
  chosen: LinkHost[];
  k: number;
  /** The providers that it can lose: as many as the vault. */
  r: number;
  reach: Reach;
}

/** Reads from each provider as a stranger's page at `app` would. */
export async function planLink(
  parts: VaultParts,
  app: string,
  parent: AbortSignal,
): Promise<LinkPlan> {
  const { providerSet } = parts.context;
  const { k: vaultK, r } = parts.membership.config;
  const { signal, abort } = abortScope(parent);
  const isEnough = (hosts: LinkHost[]): boolean => hosts.filter((it) => it.address).length > r;
  const trials = providerSet.providers.map((provider) => tryHost(parts, provider, app, signal));
  const tried = await gather(trials, isEnough, GRACE_MS, signal).finally(abort);
  const hosts = providerSet.providers.map(
    (provider, i) => tried[i] ?? { ...hostOf(parts, provider), advice: away('slow to answer') },
  );
  const usable = hosts.filter(
    ({ address }, i) => address && hosts.findIndex((other) => other.address === address) === i,
  );
  // Where there is a choice, those that most people can get to.
  const rank = ({ address = '' }: LinkHost): number =>
    ['anywhere', 'network', 'computer'].indexOf(reachOf(address));
  const k = Math.max(1, Math.min(vaultK, usable.length - r, MOST_PROVIDERS - r));
  const chosen = usable.length > r ? usable.sort((a, b) => rank(a) - rank(b)).slice(0, k + r) : [];
  const addresses = chosen.flatMap(({ address }) => address ?? []);
  return { hosts, chosen, k, r, reach: reachOfLink(app, addresses, k) };
}

function hostOf({ session }: VaultParts, provider: TrackedProvider): LinkHost {
  const { id = '', label } = provider;
  return { id, label, isBucket: session.configOf(provider).type === 's3' };
}

function away(cause: string): advice.Advice {
  return { cause: `It cannot be used now: ${cause}.` };
}

async function tryHost(
  parts: VaultParts,
  provider: TrackedProvider,
  app: string,
  signal: AbortSignal,
): Promise<LinkHost> {
  const { providerSet } = parts.context;
  await providerSet.identify(provider);
  const host = hostOf(parts, provider);
  if (!host.id) return { ...host, advice: away(providerSet.causeFor(provider) ?? 'not known') };
  const config = parts.session.configOf(provider);
  const { origin } = new URL(app);
  try {
    let address = await provider.publicAddress({ signal });
    if (address === undefined) return { ...host, advice: advice.IS_FOLDER };
    if (config.type === 's3') {
      host.publicUrl = await parts.catalog.read((view) => PUBLIC_URLS.get(view, host.id));
      if (host.publicUrl) address = [host.publicUrl, config.prefix].filter(Boolean).join('/');
    }
    const fault = whyUnfitAddress(address);
    if (fault) return { ...host, advice: { cause: `Its address ${fault}.` } };
    if (isMixedContent(app, address)) return { ...host, advice: advice.isInsecure(origin) };
    const trial = { parts, provider, address, origin, signal };
    return {
      ...host,
      ...(await (config.type === 's3' ? tryBucket(trial, config, host) : tryNode(trial))),
    };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    return { ...host, advice: away(error.message) };
  }
}

interface Trial {
  parts: VaultParts;
  provider: TrackedProvider;
  address: string;
  origin: string;
  signal: AbortSignal;
}

type Outcome = Pick<LinkHost, 'address' | 'advice'>;

/** A node says for sure that an object is absent, so it needs no beacon. */
async function tryNode(trial: Trial): Promise<Outcome> {
  const failure = await readBeacon(trial);
  if (failure && failure.fault !== 'absent') throw failure;
  return { address: trial.address };
}

async function tryBucket(trial: Trial, config: S3Config, host: LinkHost): Promise<Outcome> {
  const { parts, provider, address, origin, signal } = trial;
  const { publicUrl } = host;
  const { name, bytes } = await beacon();
  await provider.put(name, bytes, { signal });
  const failure = await readBeacon(trial);
  if (failure instanceof CorsRefusal) return { advice: advice.lacksCors(origin) };
  if (failure) {
    return {
      advice: publicUrl ? advice.isNotAt(publicUrl, failure.message) : advice.isPrivate(config),
    };
  }
  for (const url of new Set([bucketUrl(config), publicUrl])) {
    if (url && (await isListable(url, config, signal))) return { advice: advice.IS_LISTABLE };
  }
  const [root] = await provider.listAll('roots', { signal });
  const stranger = strangerAt(address, undefined, signal);
  const exposed = root && (await stranger.getWhole(root).catch(() => undefined));
  const { k, passphrase } = parts.membership.config;
  return { address, advice: exposed ? advice.exposesVault(!passphrase, k) : undefined };
}

function strangerAt(
  address: string,
  origin: string | undefined,
  signal: AbortSignal,
): TrackedProvider {
  const provider = new PublicProvider(address, IS_BROWSER ? undefined : origin);
  return new TrackedProvider(provider, address, { signal, stallMs: STALL_MS });
}

/** Why it cannot be read; undefined when it can. */
async function readBeacon({ address, origin, signal }: Trial): Promise<ProviderError | undefined> {
  const { name, bytes } = await beacon();
  const range = { offset: 0, length: bytes.length };
  try {
    const served = await strangerAt(address, origin, signal).getWithRetries(name, range, {});
    return equalBytes(served, bytes)
      ? undefined
      : new ProviderError('corrupt', 'it serves other bytes');
  } catch (error) {
    if (error instanceof ProviderError) return error;
    throw error;
  }
}

/** A policy may allow listing for one prefix only, so this asks for the links' own. */
async function isListable(
  url: string,
  { prefix }: S3Config,
  parent: AbortSignal,
): Promise<boolean> {
  const links = [prefix, 'links/'].filter(Boolean).join('/');
  const query = new URLSearchParams({ 'list-type': '2', 'max-keys': '1', prefix: links });
  const { signal, abort } = abortScope(parent, AbortSignal.timeout(STALL_MS));
  try {
    const request = { method: 'GET', url: `${url}?${query}`, headers: {} };
    const reply = await send({ ...request, init: { cache: 'no-store' } }, undefined, { signal });
    return (await readText(reply, { signal })).includes('<ListBucketResult');
  } catch {
    parent.throwIfAborted();
    return false;
  } finally {
    abort();
  }
}
