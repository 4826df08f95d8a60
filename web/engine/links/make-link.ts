import type { Entry } from '../catalog/entries.ts';
import { messageOf, StrewError, TooFewProvidersError } from '../errors.ts';
import { newStretching } from '../membership/vault-secret.ts';
import type { VaultParts } from '../parts.ts';
import { PublicProvider } from '../providers/public.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount } from '../schemes/scheme.ts';
import type { TransferContext } from '../transfer/context.ts';
import { RetryPolicy } from '../transfer/retry-policy.ts';
import { SendProgress } from '../transfer/send-events.ts';
import type { FileSource } from '../transfer/source.ts';
import { UploadPipeline } from '../transfer/upload-pipeline.ts';
import { abortScope } from '../util/abort.ts';
import { randomBytes, toHex } from '../util/bytes.ts';
import { cleanAppAddress } from './addresses.ts';
import { type Contents, checkRoom, contentsOf, sourceOf } from './contents.ts';
import { type LinkPlan, planLink } from './hosts.ts';
import { linkCoding } from './link-coding.ts';
import { linkContext } from './link-context.ts';
import { linkIdOf, manifestKeyOf } from './link-keys.ts';
import { type Manifest, sealManifest } from './manifest.ts';
import { ownersContext } from './owners-context.ts';
import type { PlainPack } from './plain-pack.ts';
import { LINKS, type LinkRecord, RECORD_VERSION, REVOCATIONS } from './records.ts';
import { revokeLink } from './revocation.ts';
import { formatLinkUrl, SECRET_BYTES } from './ticket.ts';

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
  /** From `plan`, for a caller that has shown it. */
  plan?: LinkPlan | undefined;
  onProgress?: ((progress: LinkProgress) => void) | undefined;
  /** Cancels, and deletes what was copied. */
  signal?: AbortSignal | undefined;
}

/** Record, copy, manifest, and the record again: whatever stops it leaves a link that can be revoked. */
export async function makeLink(
  parts: VaultParts,
  entry: Entry,
  options: CreateLinkOptions,
  signal: AbortSignal,
): Promise<{ id: string; record: LinkRecord }> {
  const { catalog, session } = parts;
  const app = cleanAppAddress(options.app);
  await catalog.sync(signal);
  if (catalog.shortfall) throw catalog.shortfall;
  const contents = await contentsOf(parts, entry, signal);
  const { chosen, k } = checkPlan(options.plan ?? (await planLink(parts, app, signal)));
  const coding = linkCoding(k, chosen.length);
  checkRoom(contents, coding);

  const secret = randomBytes(SECRET_BYTES);
  const id = await linkIdOf(secret);
  const { password } = options;
  const lock = password === undefined ? undefined : { password, stretching: newStretching() };
  const key = await manifestKeyOf(session.coders, secret, lock, signal);
  const draft: LinkRecord = {
    version: RECORD_VERSION,
    path: entry.path,
    type: entry.type,
    created: Date.now(),
    files: contents.listing.files.length,
    bytes: contents.files.length,
    password: lock !== undefined,
    k,
    providers: chosen.map((host) => host.id),
  };
  try {
    await catalog.commit({ values: [LINKS.set(draft, id)] }, { signal });
    const context = ownersContext(parts, id, draft, signal);
    const stripes = await copy(parts, context, contents, coding, { ...options, signal });
    const manifest = { ...contents.listing, created: draft.created, stripes };
    const pack = await sealManifest(id, key, lock?.stretching, manifest);
    const addresses = chosen.flatMap(({ address }) => address ?? []);
    await publish(parts, id, context, pack, addresses, signal);

    const url = await formatLinkUrl(app, { secret, manifest: pack.hash, k, addresses });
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
  parts: VaultParts,
  context: TransferContext,
  contents: Contents,
  coding: Coding,
  { onProgress, signal: parent }: Pick<CreateLinkOptions, 'onProgress' | 'signal'>,
): Promise<Manifest['stripes']> {
  const { signal, abort } = abortScope(parent);
  const vaultSource = sourceOf(parts, contents, signal);
  const source: FileSource = {
    ...vaultSource,
    // The pipeline would note the failure, and go on with zeros.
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

/** Each provider gets the manifest, and must then give it to a stranger. */
async function publish(
  { session }: VaultParts,
  id: string,
  context: TransferContext,
  { name, bytes }: PlainPack,
  addresses: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const holders = addresses.map((label) => ({ provider: new PublicProvider(label), label }));
  const strangers = linkContext(id, holders, { coders: session.coders, signal }).providerSet
    .providers;
  const outcomes = await Promise.all(
    context.providerSet.providers.map(async (provider, index) => {
      try {
        await provider.put(name, bytes, { signal });
        await strangers[index]?.getWithRetries(name, { offset: 0, length: 1 }, { signal });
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
