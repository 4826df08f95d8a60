import { type ProviderProblem, TooFewProvidersError } from '../errors.ts';
import type { FileMeta } from '../format/file-meta.ts';
import type { ByteRange } from '../format/pack.ts';
import { splitPath } from '../format/paths.ts';
import type { TransferContext } from '../transfer/context.ts';
import {
  checkRange,
  type DownloadOptions,
  downloadExtents,
  sliceExtents,
} from '../transfer/download-pipeline.ts';
import type { Extent, Stripe } from '../transfer/stripe.ts';
import { abortScope } from '../util/abort.ts';
import type { Bytes } from '../util/bytes.ts';
import { getOrAdd, sum } from '../util/lists.ts';
import { linkCoding } from './link-coding.ts';
import { type Manifest, stripeOf } from './manifest.ts';
import { lookFor, type Sighting, whyUnreadable } from './presence.ts';
import { Row } from './row.ts';
import type { Ticket } from './ticket.ts';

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
}

export type SharedEntry = SharedFile | SharedFolder;

export interface SharedReadOptions extends DownloadOptions {
  /** Of the files end to end. By default, all of them. */
  range?: ByteRange | undefined;
}

interface Opened {
  ticket: Ticket;
  manifest: Manifest;
  context: TransferContext;
  seen: readonly Sighting[];
  signal: AbortSignal;
  close(): void;
}

/** What a link holds, as its reader sees it. `openLink` makes one. */
export class SharedFiles {
  readonly type: 'file' | 'folder';
  readonly name: string;
  readonly created: number;
  /** Each folder before its contents, and then the files in the order that is quickest to read. */
  readonly entries: readonly SharedEntry[];
  /** The providers that failed to give the link when it was opened, of `providerCount`. */
  readonly missing: readonly ProviderProblem[];
  readonly providerCount: number;
  /** Cancels whatever is running, and stops the workers. */
  readonly close: () => void;
  readonly #opened: Opened;
  readonly #stripes: Row<Stripe>;
  readonly #byFolder = new Map<string, SharedEntry[]>();

  /** @internal */
  constructor(opened: Opened) {
    const { ticket, manifest, seen } = opened;
    this.#opened = opened;
    this.type = manifest.type;
    this.name = manifest.name;
    this.created = manifest.created;
    this.close = opened.close;
    this.providerCount = seen.length;
    this.missing = seen.flatMap((it) =>
      it.state === 'held' || it.state === 'slow' ? [] : it.provider.problem(it.cause),
    );
    const coding = linkCoding(ticket.k, seen.length);
    const stripes = manifest.stripes.map((stripe) => stripeOf(coding, stripe));
    this.#stripes = new Row(stripes, ({ length }) => length);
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
  async *read(
    files: readonly SharedFile[],
    options: SharedReadOptions = {},
  ): AsyncGenerator<Bytes> {
    const { context, ticket } = this.#opened;
    const range = checkRange(options.range, sum(files.map(({ size }) => size)));
    const { signal, abort } = abortScope(this.#opened.signal, options.signal);
    const byId = new Map<string, Stripe>();
    const extents = sliceExtents(this.#extentsOf(files, byId), range);
    const findStripe = async (id: string): Promise<Stripe> => byId.get(id) as Stripe;
    try {
      yield* downloadExtents(context, extents, findStripe, { ...options, signal });
    } catch (error) {
      if (!(error instanceof TooFewProvidersError)) throw error;
      const now = whyUnreadable(
        await lookFor(context.providerSet.providers, ticket, signal),
        ticket.k,
      );
      throw now?.code === 'revoked' ? now : error;
    } finally {
      abort();
    }
  }

  /** Whether enough providers give the link now. */
  async isReachable(signal: AbortSignal): Promise<boolean> {
    const { context, ticket } = this.#opened;
    return !whyUnreadable(await lookFor(context.providerSet.providers, ticket, signal), ticket.k);
  }

  *#extentsOf(files: readonly SharedFile[], byId: Map<string, Stripe>): Generator<Extent> {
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
    entries.push({ type: 'folder', name: splitPath(folder.path).name, ...folder });
  }
  let offset = 0;
  for (const file of files) {
    entries.push({ type: 'file', name: splitPath(file.path).name, ...file, offset });
    offset += file.size;
  }
  return entries;
}
