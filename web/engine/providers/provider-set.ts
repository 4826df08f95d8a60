import { type ProviderProblem, StrewError } from '../errors.ts';
import { Wakeup } from '../util/async.ts';
import { getOrAdd } from '../util/lists.ts';
import type { TrackedProvider } from './tracked.ts';

export const NO_ROOT = 'it holds no sound root of this vault';
/** How long work waits to learn whether a provider that was down is back. */
const REVIVAL_WAIT_MS = 1000;

/** Reads a provider's roots, and then sets its id or unseats it. It rejects if that has no answer. */
export type Identify = (provider: TrackedProvider) => Promise<unknown>;

/** Joins the vault's provider ids to the addresses that the user gave, in whatever order. */
export class ProviderSet {
  /** In the vault's own order. They change with the vault's generation, as `losses` may. */
  ids: readonly string[];
  /** The vault's r. */
  losses = 0;
  /** In the order of the providers file, which may lack some. */
  readonly providers: readonly TrackedProvider[];
  readonly #identify: Identify;
  readonly #inquiries = new Map<TrackedProvider, { startedAt: number; done: Promise<void> }>();
  readonly #inquiryEnded = new Wakeup();
  /** Why a provider that answers has no id. */
  readonly #unseated = new Map<TrackedProvider, string>();

  constructor(ids: readonly string[], providers: readonly TrackedProvider[], identify: Identify) {
    this.ids = ids;
    this.providers = providers;
    this.#identify = identify;
  }

  /** Providers that must hold a record for it to be committed. */
  get quorum(): number {
    return quorumOf(this.ids.length, this.losses);
  }

  get(id: string): TrackedProvider | undefined {
    return this.providers.find((provider) => provider.id === id);
  }

  isUsable(id: string): boolean {
    const provider = this.get(id);
    return provider !== undefined && !provider.fault;
  }

  /** The provider, unless it is down or unknown and a brief inquiry does not change that. */
  async reach(id: string): Promise<TrackedProvider | undefined> {
    const ready = (): TrackedProvider | undefined =>
      this.get(id)?.isDown ? undefined : this.get(id);
    if (ready()) return ready();
    const known = this.get(id);
    const suspects = known ? [known] : this.providers.filter((it) => it.id === undefined);
    for (const provider of suspects) void this.#inquire(provider);
    while (!ready()) {
      const waitMs = Math.max(0, ...suspects.map((provider) => this.#patienceFor(provider)));
      if (waitMs === 0) break;
      await this.#inquiryEnded.wait(waitMs);
    }
    return ready();
  }

  /** Learns the provider's id, if that is still open. A failure stays in its `fault`. */
  async identify(provider: TrackedProvider): Promise<void> {
    if (provider.id === undefined) await this.#inquire(provider);
  }

  /** Looks at the provider's roots again, which is how a new generation or a wiped disk shows. */
  async review(provider: TrackedProvider): Promise<void> {
    if (provider.id === undefined) await this.#inquire(provider);
    else await this.#identify(provider);
  }

  unseat(provider: TrackedProvider, cause: string): void {
    provider.id = undefined;
    this.#unseated.set(provider, cause);
  }

  /** Why a provider cannot be used now; undefined when it can. */
  causeFor(provider: TrackedProvider): string | undefined {
    if (provider.id !== undefined || provider.fault) return provider.fault?.message;
    return this.#unseated.get(provider) ?? provider.problem().cause;
  }

  /** Names the providers with these ids. One that was never identified may be any such address. */
  problemsOf(
    ids: readonly string[],
    causeOf?: (id: string) => string | undefined,
  ): ProviderProblem[] {
    const unknownCount = ids.filter((id) => !this.get(id)).length;
    const named = this.providers.filter(({ id }) => (id ? ids.includes(id) : unknownCount > 0));
    return [
      ...named.map((it) => it.problem((it.id && causeOf?.(it.id)) || this.causeFor(it))),
      ...unlisted(ids.length - named.length),
    ];
  }

  #inquire(provider: TrackedProvider): Promise<void> {
    const inquire = async (): Promise<void> => {
      await (provider.id === undefined ? this.#learnId(provider) : provider.probe());
      this.#inquiries.delete(provider);
      this.#inquiryEnded.wake();
    };
    return getOrAdd(this.#inquiries, provider, () => ({
      startedAt: performance.now(),
      done: inquire(),
    })).done;
  }

  /** One that has not failed yet is merely slow, and is waited for until it does. */
  #patienceFor(provider: TrackedProvider): number {
    const inquiry = this.#inquiries.get(provider);
    if (!inquiry) return 0;
    return REVIVAL_WAIT_MS - (provider.isDown ? performance.now() - inquiry.startedAt : 0);
  }

  async #learnId(provider: TrackedProvider): Promise<void> {
    try {
      await this.#identify(provider);
    } catch {
      this.#unseated.delete(provider);
    }
  }
}

export function unlisted(count: number): ProviderProblem[] {
  return count > 0 ? [{ provider: `${count} more`, cause: 'not in the providers file' }] : [];
}

/** A majority, and more than the vault may lose. */
export function quorumOf(providers: number, losses: number): number {
  return Math.max(Math.floor(providers / 2) + 1, losses + 1);
}

export function listedTwice(one: string, other: string): StrewError {
  return new StrewError(
    'invalid',
    `${one} and ${other} are the same provider. List each provider once.`,
  );
}
