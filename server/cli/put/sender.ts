import {
  type Entry,
  isWithin,
  piecesNeeded,
  quote,
  type Skipped,
  type Source,
  StrewError,
  TooFewProvidersError,
  type Upload,
  type UploadProgress,
  type Vault,
} from '../../../web/engine/index.ts';
import { formatLosses } from '../coding-text.ts';
import { isAnimated } from '../output.ts';
import { type Progress, withProgress } from '../progress.ts';
import type { Batch } from './batches.ts';
import { inTheWayOf, type Method, type Plan, type PutOptions, uploadOptionsOf } from './plan.ts';

const NO_COUNTS = {
  totalBytes: 0,
  sentBytes: 0,
  newBytes: 0,
  duplicateBytes: 0,
  reusedBytes: 0,
  storedBytes: 0,
  storedFiles: 0,
  newFiles: 0,
  changedFiles: 0,
  unchangedFiles: 0,
};

export type SentCounts = typeof NO_COUNTS;

/** Uploads a plan's batches one after another, and adds up what became of them. */
export class Sender {
  readonly counts = { ...NO_COUNTS };
  readonly refused: Skipped[] = [];
  readonly notCurrent: string[] = [];
  /** The paths of what was in the way. */
  readonly trashed: string[] = [];
  /** The providers that did not take all of their packs. */
  readonly refusals: UploadProgress['lacking'] = [];
  survives = Infinity;
  hasSources = false;
  readonly #vault: Vault;
  readonly #plan: Plan;
  readonly #options: PutOptions;
  readonly #uploadOptions: ReturnType<typeof uploadOptionsOf>;
  #upload: Upload | undefined;
  #measuring: Promise<void> | undefined;
  #measuredBytes = 0;

  constructor(vault: Vault, method: Method, plan: Plan, options: PutOptions) {
    this.#vault = vault;
    this.#plan = plan;
    this.#options = options;
    this.#uploadOptions = uploadOptionsOf(method, plan, options);
  }

  async sendAll(): Promise<void> {
    const ended = new AbortController();
    const send = async (): Promise<void> => {
      for await (const batch of this.#plan.batches) {
        if (!batch.isLast && isAnimated()) this.#measure(ended.signal);
        await this.#sendBatch(batch);
        // The loop holds on to the batch while the next one is listed.
        batch.sources = [];
      }
    };
    await withProgress(() => this.#progress, send).finally(() => ended.abort());
  }

  /** Only the bar depends on it. */
  #measure(signal: AbortSignal): void {
    const add = (bytes: number): void => {
      this.#measuredBytes += bytes;
    };
    this.#measuring ??= this.#plan.measure?.(add, signal).catch(() => {});
  }

  get #progress(): Progress {
    const { sentBytes = 0, totalBytes = 0 } = this.#upload?.progress() ?? {};
    return {
      doneBytes: this.counts.sentBytes + sentBytes,
      totalBytes: Math.max(this.#measuredBytes, this.counts.totalBytes + totalBytes),
    };
  }

  async #sendBatch({ sources }: Batch): Promise<void> {
    const { source, path } = this.#plan;
    this.hasSources ||= sources.length > 0;
    let skipped = await this.#send(sources);
    const whole = skipped.find((it) => it.path === path);
    if (whole) throw cannotStore(source, path, whole.cause);
    const paths = new Set(skipped.map((it) => it.path));
    const refused = sources.filter((it) => paths.has(it.path));
    const replaced = await trash(
      this.#vault,
      await inTheWayOf(this.#vault, refused, this.#plan, this.#options),
    );
    if (replaced.length > 0) {
      const isFreed = (it: { path: string }): boolean =>
        replaced.some((path) => isWithin(it.path, path));
      const again = await this.#send(refused.filter(isFreed));
      skipped = [...skipped.filter((it) => !isFreed(it)), ...again];
    }
    for (const it of replaced) this.trashed.push(it);
    for (const it of skipped) this.refused.push(it);
  }

  /** Gives what it could not store. */
  async #send(sources: readonly Source[]): Promise<Skipped[]> {
    const vault = this.#vault;
    const upload = vault.upload(sources, this.#uploadOptions);
    this.#upload = upload;
    await upload.done.catch((error) => {
      throw error instanceof TooFewProvidersError ? withAdvice(error, vault, upload) : error;
    });
    this.survives = Math.min(this.survives, await upload.settled);
    this.#options.signal.throwIfAborted();
    this.#upload = undefined;
    const progress = upload.progress();
    for (const name of Object.keys(NO_COUNTS) as (keyof SentCounts)[])
      this.counts[name] += progress[name];
    for (const it of progress.notCurrent) this.notCurrent.push(it);
    this.refusals.push(...progress.lacking);
    return progress.skipped;
  }
}

/** Gives their paths. */
export async function trash(vault: Vault, entries: readonly Entry[]): Promise<string[]> {
  if (entries.length === 0) return [];
  await vault.trash.add(entries);
  await vault.settled();
  return entries.map(({ path }) => path);
}

export function cannotStore(source: string, path: string, cause: string): StrewError {
  return new StrewError('invalid', `Cannot store ${quote(source)} as ${quote(path)}: ${cause}.`);
}

function withAdvice(error: TooFewProvidersError, vault: Vault, upload: Upload): StrewError {
  const spare = error.available - piecesNeeded(upload.coding);
  // No threshold helps when it is the catalog that lacks providers.
  if (spare < 0 || error.available >= upload.threshold || vault.readOnly) return error;
  return new StrewError(
    error.code,
    `${error.message} With --threshold ${error.available} it can be stored now, and survives ` +
      `${formatLosses(spare)}.`,
    { cause: error },
  );
}
