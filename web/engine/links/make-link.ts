import type { Entry } from '../catalog/index.ts';
import { latestNow } from '../catalog/index.ts';
import { messageOf, StrewError, TooFewProvidersError } from '../errors.ts';
import { hasExpired } from '../format/index.ts';
import type { Session } from '../membership/index.ts';
import { newStretching } from '../membership/index.ts';
import { PublicProvider } from '../providers/index.ts';
import type { Coding } from '../schemes/index.ts';
import { pieceCount } from '../schemes/index.ts';
import type { FileSource, TransferContext } from '../transfer/index.ts';
import { RetryPolicy, SendProgress, UploadPipeline } from '../transfer/index.ts';
import { abortScope, randomBytes, toHex } from '../util/index.ts';
import { cleanAppAddress } from './addresses.ts';
import { type Contents, checkRoom, contentsOf } from './contents.ts';
import { sourceOf } from './contents-source.ts';
import { parseExpiry } from './expiry.ts';
import { type HostParts, type LinkPlan, planLink } from './hosts.ts';
import { linkContext, ownerContext } from './link-context.ts';
import { type Manifest, type PlainPack, sealManifest } from './manifest.ts';
import { LINKS, type LinkRecord, linkCoding, RECORD_VERSION, REVOCATIONS } from './records.ts';
import { revokeLink } from './revocation.ts';
import { formatLinkUrl, linkIdOf, manifestKeyOf, SECRET_BYTES } from './ticket.ts';

const PROGRESS_EVERY_MS = 200;
const MAKING = 'Making a link';

export interface LinkProgress {
  doneBytes: number;
  totalBytes: number;
}

export interface CreateLinkOptions {
  /** Where the web app that opens the link is served. */
  app: string;
  /** Needed, beside the URL, to decrypt anything. */
  password?: string | undefined;
  /** Milliseconds since 1970, or what a user types. Without it, the link lasts until it is revoked. */
  expires?: number | string | undefined;
  /** From `plan`, for a caller that has shown it. */
  plan?: LinkPlan | undefined;
  onProgress?: ((progress: LinkProgress) => void) | undefined;
  /** Cancels, and deletes what was copied. */
  signal?: AbortSignal | undefined;
}

/**
 * Writes a draft record, the copy, the manifest and the final record, in that order. Whatever stops
 * it part-way leaves a link that can be revoked.
 */
export async function makeLink(
  parts: HostParts,
  entries: readonly Entry[],
  options: CreateLinkOptions,
  signal: AbortSignal,
): Promise<{ id: string; record: LinkRecord & { ready: { url: string } } }> {
  const { catalog, session } = parts;
  const app = cleanAppAddress(options.app);
  await catalog.sync(signal);
  if (catalog.shortfall) throw catalog.shortfall;
  const now = latestNow(catalog.providerSet);
  const expires = options.expires === undefined ? undefined : parseExpiry(options.expires, now);
  const contents = await contentsOf(catalog, entries, signal);
  const { chosen, k } = checkPlan(options.plan ?? (await planLink(parts, app, signal)));
  const coding = linkCoding(k, chosen.length);
  checkRoom(contents, coding);

  const secret = randomBytes(SECRET_BYTES);
  const id = await linkIdOf(secret, expires);
  const { password } = options;
  const lock = password === undefined ? undefined : { password, stretching: newStretching() };
  const key = await manifestKeyOf(session.coders, secret, lock, signal);
  const draft: LinkRecord = {
    version: RECORD_VERSION,
    ...contents.origin,
    type: contents.listing.type,
    created: Date.now(),
    files: contents.listing.files.length,
    bytes: contents.files.length + contents.thumbnails.length,
    password: lock !== undefined,
    k,
    providers: chosen.map((host) => host.id),
    ...(expires !== undefined && {
      notEnforcedBy: chosen.filter((host) => !host.enforcesExpiry).map((host) => host.id),
    }),
  };
  try {
    await catalog.commit({ values: [LINKS.set(draft, id)] }, { signal });
    const context = ownerContext(parts, id, draft, signal);
    const stripes = await copy(parts, context, contents, coding, { ...options, signal });
    const manifest = { ...contents.listing, created: draft.created, stripes };
    const pack = await sealManifest(
      id,
      key,
      lock?.stretching,
      manifest,
      contents.thumbnails.length > 0,
    );
    const addresses = chosen.flatMap(({ address }) => address ?? []);
    if (hasExpired(id, latestNow(catalog.providerSet))) {
      throw new StrewError('expired', 'The link expired while it was being made. Give it longer.');
    }
    await publish(session, id, context, pack, addresses, signal);

    const url = await formatLinkUrl(app, { secret, manifest: pack.hash, k, addresses, expires });
    const record = { ...draft, ready: { url, manifest: pack.hash, key: toHex(key) } };
    await catalog.commitThenReread({ values: [LINKS.set(record, id)] }, { signal });
    if (await catalog.read((view) => REVOCATIONS.get(view, id))) {
      throw new StrewError('revoked', 'The link was revoked while it was being made.');
    }
    return { id, record };
  } catch (error) {
    // If this fails too, the link is listed as unfinished.
    await revokeLink(parts, id, draft, session.signal).catch(() => {});
    throw error;
  }
}

function checkPlan(plan: LinkPlan): LinkPlan {
  if (plan.chosen.length > 0) return plan;
  const missing = plan.hosts
    .filter(({ address }) => !address)
    .map(({ label, advice }) => ({ provider: label, cause: advice?.cause.slice(0, -1) ?? '' }));
  throw new TooFewProvidersError(MAKING, plan.r + 1, plan.hosts.length - missing.length, missing);
}

async function copy(
  parts: HostParts,
  context: TransferContext,
  contents: Contents,
  coding: Coding,
  { onProgress, signal: parent }: Pick<CreateLinkOptions, 'onProgress' | 'signal'>,
): Promise<Manifest['stripes']> {
  const { signal, abort } = abortScope(parent);
  const vaultSource = sourceOf(parts, contents, signal);
  const source: FileSource = {
    ...vaultSource,
    // The pipeline would report the failure, and go on with zeros.
    read: (offset, target) => vaultSource.read(offset, target).catch(abort),
  };
  // Every pack, since a link is promised to survive r losses from the start.
  const threshold = pieceCount(coding);
  const progress = new SendProgress();
  const pipeline = new UploadPipeline(context, {
    coding,
    controls: { threshold },
    retryPolicy: new RetryPolicy(false),
    signal,
    emit: (event) => progress.apply(event),
  });
  const show = (): void =>
    onProgress?.({ doneBytes: progress.dataBytesSent(threshold), totalBytes: source.size });
  const timer = setInterval(show, PROGRESS_EVERY_MS);
  const stripes: Manifest['stripes'] = [];
  try {
    show();
    for await (const { stripe } of pipeline.run([source])) {
      const { id, key = '', length, packs } = stripe;
      stripes.push({ id, key, length, packs: packs.map(({ hash }) => hash) });
    }
    signal.throwIfAborted();
    show();
    return stripes;
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    clearInterval(timer);
    abort();
    await pipeline.settled();
  }
}

/** Each provider gets the manifest, and must then serve it without credentials. */
async function publish(
  session: Session,
  id: string,
  context: TransferContext,
  { name, bytes }: PlainPack,
  addresses: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const holders = addresses.map((label) => ({ provider: new PublicProvider(label), label }));
  const readers = linkContext(id, holders, { coders: session.coders, signal }).providerSet
    .providers;
  const outcomes = await Promise.all(
    context.providerSet.providers.map(async (provider, index) => {
      try {
        await provider.put(name, bytes, { signal });
        await readers[index]?.getWithRetries(name, { offset: 0, length: 1 }, { signal });
        return [];
      } catch (error) {
        return [provider.problem(messageOf(error))];
      }
    }),
  );
  signal.throwIfAborted();
  const missing = outcomes.flat();
  if (missing.length === 0) return;
  throw new TooFewProvidersError(
    MAKING,
    addresses.length,
    addresses.length - missing.length,
    missing,
  );
}
