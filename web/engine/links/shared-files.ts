import { type ProviderProblem, StrewError, TooFewProvidersError } from '../errors.ts';
import type { ByteRange, FileMeta } from '../format/index.ts';
import { sharedMetaOf, splitPath } from '../format/index.ts';
import type { Platform } from '../platform.ts';
import { PublicProvider } from '../providers/index.ts';
import type { Extent, Problem, Stripe, TransferContext } from '../transfer/index.ts';
import {
  CoderPool,
  checkRange,
  type DownloadOptions,
  downloadExtents,
  sliceExtents,
} from '../transfer/index.ts';
import type { Bytes } from '../util/index.ts';
import { abortScope, at, concatBytes, getOrAdd, median, sum } from '../util/index.ts';
import { linkContext } from './link-context.ts';
import {
  Concatenation,
  damagedManifest,
  type ListedThumbnail,
  type Manifest,
  openManifest,
  stretchingIn,
  stripeOf,
} from './manifest.ts';
import {
  fetchManifest,
  findManifest,
  headerOf,
  type ManifestCopy,
  whyUnreadable,
} from './presence.ts';
import { linkCoding } from './records.ts';
import { linkIdOf, manifestKeyOf, parseLinkUrl, type Ticket } from './ticket.ts';

export interface SharedFolder extends FileMeta {
  type: 'folder';
  name: string;
  /** Below the shared folder. */
  path: string;
}

export interface SharedFile extends Omit<SharedFolder, 'type'> {
  type: 'file';
  size: number;
  /** Where it starts among the link's bytes. */
  offset: number;
  /** @internal */
  thumbnail?: (ListedThumbnail & Stretch) | undefined;
}

type Stretch = Pick<SharedFile, 'offset' | 'size'>;

export type SharedEntry = SharedFile | SharedFolder;

export interface SharedReadOptions extends DownloadOptions {
  /** Of the files end to end. By default, all of them. */
  range?: ByteRange | undefined;
}

export interface OpenLinkOptions {
  password?: string | undefined;
  /** Called when the link has a password and none was given. */
  askPassword?: (() => Promise<string>) | undefined;
  /** Ends everything that the link is doing, as `close` does. */
  signal?: AbortSignal | undefined;
  /** Called for each damaged or missing pack that is met, and replaced from another provider. */
  onProblem?: ((problem: Problem) => void) | undefined;
}

interface Opened {
  ticket: Ticket;
  manifest: Manifest;
  context: TransferContext;
  seen: readonly ManifestCopy[];
  now(): number;
  signal: AbortSignal;
  close(): void;
}

/** What a link holds, as its reader sees it. `openLink` makes one. */
export class SharedFiles {
  readonly type: 'file' | 'folder';
  readonly name: string;
  readonly created: number;
  readonly expires: number | undefined;
  /** Each folder before its contents, and then the files in the order that is quickest to read. */
  readonly entries: readonly SharedEntry[];
  /** The providers that failed to give the link when it was opened, of `providerCount`. */
  readonly missing: readonly ProviderProblem[];
  readonly providerCount: number;
  /** Cancels whatever is running, and stops the workers. */
  readonly close: () => void;
  readonly #opened: Opened;
  readonly #stripes: Concatenation<Stripe>;
  readonly #byFolder = new Map<string, SharedEntry[]>();

  /** @internal */
  constructor(opened: Opened) {
    const { ticket, manifest, seen } = opened;
    this.#opened = opened;
    this.type = manifest.type;
    this.name = manifest.name;
    this.created = manifest.created;
    this.expires = ticket.expires;
    this.close = opened.close;
    this.providerCount = seen.length;
    this.missing = seen.flatMap((it) =>
      it.state === 'held' || it.state === 'slow' ? [] : it.provider.problem(it.cause),
    );
    const coding = linkCoding(ticket.k, seen.length);
    const stripes = manifest.stripes.map((stripe) => stripeOf(coding, stripe));
    this.#stripes = new Concatenation(stripes, ({ length }) => length);
    this.entries = entriesOf(manifest);
    for (const entry of this.entries) {
      getOrAdd(this.#byFolder, splitPath(entry.path).folder, () => []).push(entry);
    }
  }

  /** What lies directly in a folder, unsorted. The shared folder's own path is "". */
  list(folder = ''): readonly SharedEntry[] {
    return this.#byFolder.get(folder) ?? [];
  }

  /** Everything below a folder, in the order of `entries`. */
  below(folder = ''): SharedEntry[] {
    return this.entries.filter(({ path }) => folder === '' || path.startsWith(`${folder}/`));
  }

  /** The spelling that is given wins over another of the same letters. */
  find(path: string): SharedEntry | undefined {
    const wanted = path.normalize();
    return (
      this.list(splitPath(path).folder).find((entry) => entry.path === path) ??
      this.entries.find((entry) => entry.path.normalize() === wanted)
    );
  }

  /** The verified bytes of the files, end to end. */
  async *read(files: readonly Stretch[], options: SharedReadOptions = {}): AsyncGenerator<Bytes> {
    const { context } = this.#opened;
    const range = checkRange(options.range, sum(files.map(({ size }) => size)));
    const { signal, abort } = abortScope(this.#opened.signal, options.signal);
    const byId = new Map<string, Stripe>();
    const extents = sliceExtents(this.#extentsOf(files, byId), range);
    const findStripe = async (id: string): Promise<Stripe> => byId.get(id) as Stripe;
    try {
      yield* downloadExtents(context, extents, findStripe, { ...options, signal });
    } catch (error) {
      if (!(error instanceof TooFewProvidersError)) throw error;
      const obstacle = await this.#whyUnreadable(signal);
      throw obstacle && !(obstacle instanceof TooFewProvidersError) ? obstacle : error;
    } finally {
      abort();
    }
  }

  /** In the order of `files`, with undefined for one that has none. */
  async readThumbnails(files: readonly SharedFile[]): Promise<(Bytes | undefined)[]> {
    const parts: Bytes[] = [];
    for await (const part of this.read(files.flatMap((it) => it.thumbnail ?? []))) parts.push(part);
    const bytes = concatBytes(...parts);
    let end = 0;
    return files.map(({ thumbnail }) => {
      end += thumbnail?.size ?? 0;
      return thumbnail && bytes.subarray(end - thumbnail.size, end);
    });
  }

  /** Whether enough providers give the link now. */
  async isReachable(signal: AbortSignal): Promise<boolean> {
    return !(await this.#whyUnreadable(signal));
  }

  async #whyUnreadable(signal: AbortSignal): Promise<StrewError | undefined> {
    const { context, ticket, now } = this.#opened;
    const seen = await findManifest(context.providerSet.providers, ticket, signal);
    return whyUnreadable(seen, ticket, now());
  }

  *#extentsOf(files: readonly Stretch[], byId: Map<string, Stripe>): Generator<Extent> {
    for (const { offset, size } of files) {
      for (const { item, ...part } of this.#stripes.partsOf({ offset, length: size })) {
        byId.set(item.id, item);
        yield { stripe: item.id, ...part };
      }
    }
  }
}

function entriesOf({ folders, files }: Manifest): SharedEntry[] {
  const entries: SharedEntry[] = [];
  for (const folder of folders) {
    entries.push({
      type: 'folder',
      name: splitPath(folder.path).name,
      ...folder,
      ...sharedMetaOf(folder),
    });
  }
  let offset = 0;
  let thumbnailOffset = sum(files.map(({ size }) => size));
  for (const { thumbnail, ...file } of files) {
    entries.push({
      type: 'file',
      name: splitPath(file.path).name,
      ...file,
      ...sharedMetaOf(file),
      offset,
      ...(thumbnail && { thumbnail: { ...thumbnail, offset: thumbnailOffset } }),
    });
    thumbnailOffset += thumbnail?.size ?? 0;
    offset += file.size;
  }
  return entries;
}

/** The work of `openLink`. */
export async function openShared(
  platform: Pick<Platform, 'workerCount' | 'startWorker' | 'limit'>,
  url: string,
  options: OpenLinkOptions,
): Promise<SharedFiles> {
  const ticket = await parseLinkUrl(url);
  const { secret, k, addresses, expires } = ticket;
  const id = await linkIdOf(secret, expires);
  const { signal, abort } = abortScope(options.signal);
  const coders = new CoderPool(platform.workerCount, platform.startWorker);
  const close = (): void => {
    abort();
    coders.close();
  };
  try {
    const { limit = (provider) => provider } = platform;
    const servers = addresses.map((address) => new PublicProvider(address));
    const holders = addresses.map((address, i) => ({
      provider: limit(at(servers, i)),
      label: new URL(address).host,
    }));
    // The earlier clock holds, so that a visitor whose own is ahead still gets in.
    const now = (): number =>
      Date.now() + Math.min(0, median(servers.flatMap((it) => it.clockOffsetMs ?? [])) ?? 0);
    const context = linkContext(id, holders, { coders, signal, report: options.onProblem });
    const seen = await findManifest(context.providerSet.providers, ticket, signal);
    const obstacle = whyUnreadable(seen, ticket, now());
    if (obstacle) throw obstacle;

    const stretching = stretchingIn(id, headerOf(seen));
    const lock = stretching && { stretching, password: await passwordFrom(options) };
    const key = await manifestKeyOf(coders, secret, lock, signal);
    const coding = linkCoding(k, addresses.length);
    const manifest = await openManifest(id, key, await fetchManifest(seen, signal), coding);
    if (manifest) return new SharedFiles({ ticket, manifest, context, seen, now, signal, close });
    if (lock) throw new StrewError('passphrase', 'The password is wrong.');
    throw damagedManifest('the link’s key does not open it');
  } catch (error) {
    close();
    throw error;
  }
}

async function passwordFrom({ password, askPassword }: OpenLinkOptions): Promise<string> {
  const given = password ?? (await askPassword?.());
  if (given === undefined) throw new StrewError('passphrase', 'This link needs its password.');
  return given;
}
