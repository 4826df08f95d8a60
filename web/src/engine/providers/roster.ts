import type { ProviderProblem } from '../errors.ts';
import { getOrAdd } from '../util/lists.ts';
import type { TrackedProvider } from './tracked.ts';

/** Reads a provider's id from its root; undefined when it has no sound root of this vault. */
export type Identify = (provider: TrackedProvider) => Promise<string | undefined>;

/** Joins the vault's provider ids to the addresses that the user gave, in whatever order. */
export class Roster {
  /** In the vault's own order. */
  readonly ids: readonly string[];
  /** In the order of the providers file, which may lack some. */
  readonly providers: readonly TrackedProvider[];
  readonly #identify: Identify;
  readonly #identifying = new Map<TrackedProvider, Promise<void>>();
  readonly #rootless = new Set<TrackedProvider>();

  constructor(ids: readonly string[], providers: readonly TrackedProvider[], identify: Identify) {
    this.ids = ids;
    this.providers = providers;
    this.#identify = identify;
  }

  get(id: string): TrackedProvider | undefined {
    return this.providers.find((provider) => provider.id === id);
  }

  /** As `get`, but waits for a provider that is still answering for the first time. */
  async find(id: string): Promise<TrackedProvider | undefined> {
    while (!this.get(id)) {
      const hopeful = [...this.#identifying].filter(([provider]) => !provider.isDown);
      if (hopeful.length === 0) break;
      await Promise.race(hopeful.map(([, identifying]) => identifying));
    }
    return this.get(id);
  }

  isUsable(id: string): boolean {
    const provider = this.get(id);
    return provider !== undefined && !provider.fault;
  }

  /** Learns the provider's id, if that is still open. A failure stays in its `fault`. */
  async identify(provider: TrackedProvider): Promise<void> {
    if (provider.id !== undefined) return;
    await getOrAdd(this.#identifying, provider, async () => {
      try {
        const id = await this.#identify(provider);
        if (id !== undefined && !this.get(id)) provider.id = id;
        else this.#rootless.add(provider);
      } catch {
        this.#rootless.delete(provider);
      } finally {
        this.#identifying.delete(provider);
      }
    });
  }

  /** Why a provider cannot be used now; undefined when it can. */
  causeFor(provider: TrackedProvider): string | undefined {
    if (provider.id !== undefined || provider.fault) return provider.fault?.message;
    return this.#rootless.has(provider) ? NO_ROOT : provider.problem().cause;
  }

  /** Names the providers with these ids. One that was never identified may be any such address. */
  problemsOf(ids: readonly string[]): ProviderProblem[] {
    const known = ids.flatMap((id) => this.get(id) ?? []);
    const unknownCount = ids.length - known.length;
    const strangers = unknownCount > 0 ? this.providers.filter(({ id }) => id === undefined) : [];
    const problems = [...known, ...strangers].map((it) => it.problem(this.causeFor(it)));
    return [...problems, ...unlisted(unknownCount - strangers.length)];
  }
}

export const NO_ROOT = 'it holds no sound root of this vault';

export function unlisted(count: number): ProviderProblem[] {
  return count > 0 ? [{ provider: `${count} more`, cause: 'not in the providers file' }] : [];
}
