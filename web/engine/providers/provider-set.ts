import { type ProviderProblem, StrewError } from '../errors.ts';
import type { ObjectName } from '../format/index.ts';
import { getOrAdd, Wakeup } from '../util/index.ts';
import type { Provider } from './provider.ts';
import type { RequesterOptions } from './requester.ts';
import { TrackedProvider } from './tracked.ts';

export const NO_ROOT = 'it holds no sound root of this vault';
/** How long work waits to learn whether a provider that was down is back. */
const REVIVAL_WAIT_MS = 1000;

/** Lists one provider's roots, for a caller that wants more from the same request. */
export type RootLister = () => Promise<ObjectName[]>;

/** The owner of the facts that a `ProviderSet` shows. For a vault, that is its `Membership`. */
export interface ProviderSetSource {
  ids(): readonly string[];
  losses(): number;
  readonly providers: readonly TrackedProvider[];
  /** Reads a provider's roots, and then gives it its id or none. Rejects if it does not answer. */
  identify(provider: TrackedProvider, list?: RootLister): Promise<void>;
  /** Why a provider that answers has no id. */
  whyExcluded(provider: TrackedProvider): string | undefined;
}

/** A read-only view of a vault's providers, which finds each by its id. */
export class ProviderSet {
  readonly #source: ProviderSetSource;
  readonly #inquiries = new Map<TrackedProvider, { startedAt: number; done: Promise<void> }>();
  readonly #inquiryEnded = new Wakeup();

  /** For providers without roots, such as a link's. An id is an index into `members`. */
  static numbered(
    members: readonly ({ provider: Provider; label: string } | undefined)[],
    options: RequesterOptions,
  ): ProviderSet {
    const ids = members.map((_, index) => String(index));
    return new ProviderSet({
      ids: () => ids,
      losses: () => 0,
      providers: members.flatMap((member, index) => {
        const currentId = (): string | undefined => ids[index];
        return member
          ? new TrackedProvider(member.provider, member.label, { ...options, currentId })
          : [];
      }),
      identify: async () => {},
      whyExcluded: () => undefined,
    });
  }

  constructor(source: ProviderSetSource) {
    this.#source = source;
  }

  /** In the vault's own order. They change with the vault's generation, as `losses` may. */
  get ids(): readonly string[] {
    return this.#source.ids();
  }

  /** The vault's r. */
  get losses(): number {
    return this.#source.losses();
  }

  /** In the order of the providers file, which may lack some. */
  get providers(): readonly TrackedProvider[] {
    return this.#source.providers;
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
      const waitMs = Math.max(0, ...suspects.map((provider) => this.#waitMsFor(provider)));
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
  async review(provider: TrackedProvider, list?: RootLister): Promise<void> {
    if (provider.id === undefined) await this.#inquire(provider);
    else await this.#source.identify(provider, list);
  }

  /** Why a provider cannot be used now; undefined when it can. */
  causeFor(provider: TrackedProvider): string | undefined {
    if (provider.id !== undefined || provider.fault) return provider.fault?.message;
    return this.#source.whyExcluded(provider) ?? provider.problem().cause;
  }

  /** Names the providers with these ids. An id without a provider may be any that has no id yet. */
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
      if (provider.id === undefined) await this.#source.identify(provider).catch(() => {});
      else await provider.probe();
      this.#inquiries.delete(provider);
      this.#inquiryEnded.wake();
    };
    return getOrAdd(this.#inquiries, provider, () => ({
      startedAt: performance.now(),
      done: inquire(),
    })).done;
  }

  /** A provider that has not failed yet is merely slow, and is waited for until it does. */
  #waitMsFor(provider: TrackedProvider): number {
    const inquiry = this.#inquiries.get(provider);
    if (!inquiry) return 0;
    return REVIVAL_WAIT_MS - (provider.isDown ? performance.now() - inquiry.startedAt : 0);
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
