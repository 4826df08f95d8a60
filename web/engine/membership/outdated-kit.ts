import { TooFewProvidersError } from '../errors.ts';
import { count } from '../util/index.ts';
import { type Member, membersOf, type VaultConfig } from './root.ts';

/** How the providers file in use differs from the vault's providers. */
export interface OutdatedKit {
  /** How many of the vault's providers it lacks. They may be quite healthy. */
  lacks: number;
  /** The labels of the providers that it lists, and that the vault has retired. */
  retired: string[];
  /** The difference, in one sentence. */
  message: string;
}

/** One entry of a providers file. */
export interface KitEntry {
  label: string;
  /** From its root. Undefined while it has not answered, or holds none. */
  id: string | undefined;
  /** From `addressTag`. */
  address: string | undefined;
}

/** Which member each entry is, by its root or else by its address, and which are left over. */
export function matchEntries(
  members: readonly Member[],
  entries: readonly KitEntry[],
): { unmatched: Member[]; extra: KitEntry[] } {
  const unmatched = members.filter(({ id }) => entries.every((entry) => entry.id !== id));
  const extra = entries.filter(({ id, address }) => {
    if (id !== undefined) return members.every((member) => member.id !== id);
    const index = unmatched.findIndex((member) => member.address === address);
    if (index >= 0) unmatched.splice(index, 1);
    return index < 0;
  });
  return { unmatched, extra };
}

/** Undefined when the entries are the vault's providers, as far as can be told. */
export function compareKit(
  config: VaultConfig,
  entries: readonly KitEntry[],
): OutdatedKit | undefined {
  const { unmatched, extra } = matchEntries(membersOf(config), entries);
  const unknown = matchEntries(config.retired, extra).extra;
  const retired = extra.filter((it) => !unknown.includes(it)).map(({ label }) => label);
  // An entry without a root may be a provider that has moved, and is down or wiped.
  const lacks = Math.max(0, unmatched.length - unknown.filter(({ id }) => !id).length);
  if (lacks + retired.length === 0) return undefined;
  const names = new Intl.ListFormat('en-GB').format(retired);
  const total = count(config.providers.length, 'provider');
  const differences = [
    ...(lacks > 0 ? [`lacks ${lacks} of the vault’s ${total}`] : []),
    ...(retired.length > 0 ? [`lists ${names}, which the vault has retired`] : []),
  ];
  // The providers of a first generation have never changed, so the file was shortened by hand.
  const flaw = config.generation > 1 ? 'out of date' : 'incomplete';
  return {
    lacks,
    retired,
    message: `The recovery kit is ${flaw}: it ${differences.join(', and ')}.`,
  };
}

/** Too few providers to open a vault whose providers have changed. Only its key could tell more. */
export class KitInDoubtError extends TooFewProvidersError {
  static readonly ADVICE =
    'The vault’s providers have changed since it was created, so this recovery kit may be out of ' +
    'date. If there is a newer one, open that.';

  constructor(...shortfall: ConstructorParameters<typeof TooFewProvidersError>) {
    super(...shortfall);
    this.message += ` ${KitInDoubtError.ADVICE}`;
  }
}
