import { linkObjectName, type ObjectName, splitName } from '../format/index.ts';
import type { Session } from '../membership/index.ts';
import type { Provider, RequesterOptions } from '../providers/index.ts';
import { ProviderSet } from '../providers/index.ts';
import type { CoderPool } from '../transfer/index.ts';
import { type Problem, TransferContext } from '../transfer/index.ts';
import type { LinkRecord } from './records.ts';

/** One of a link's n providers. */
interface Holder {
  provider: Provider;
  label: string;
}

interface LinkContextOptions extends RequesterOptions {
  coders: CoderPool;
  report?: ((problem: Problem) => void) | undefined;
}

/**
 * Lets the vault's pipelines work on a link's copy. It has a memory budget of its own: making a
 * link reads the vault while it holds stripes, and on one budget each would wait for the other.
 */
export function linkContext(
  link: string,
  holders: readonly (Holder | undefined)[],
  { coders, report = () => {}, ...options }: LinkContextOptions,
): TransferContext {
  const members = holders.map((it) => it && { ...it, provider: underLink(link, it.provider) });
  return new TransferContext(ProviderSet.numbered(members, options), coders, report);
}

/** What the pipelines call `packs/…` is one of the link's objects. */
function underLink(link: string, provider: Provider): Provider {
  const renamed = (name: ObjectName): ObjectName => {
    const { kind, hash } = splitName(name);
    return kind === 'packs' ? linkObjectName(link, hash) : name;
  };
  const check = provider.check?.bind(provider);
  return {
    put: (name, bytes, options) => provider.put(renamed(name), bytes, options),
    get: (name, range, options) => provider.get(renamed(name), range, options),
    list: (kind, after, options) => provider.list(kind, after, options),
    delete: (name, options) => provider.delete(renamed(name), options),
    answersUnseen: provider.answersUnseen?.bind(provider),
    check: check && ((name, options) => check(renamed(name), options)),
  };
}

/** A link's copy, reached with the vault's credentials. Providers that have left are not in it. */
export function ownerContext(
  { session, context }: { session: Session; context: TransferContext },
  id: string,
  { providers }: LinkRecord,
  signal: AbortSignal,
): TransferContext {
  const holders = providers.map((providerId) => {
    const member = context.providerSet.get(providerId);
    return (
      member && {
        provider: session.platform.connect(session.configOf(member)),
        label: member.label,
      }
    );
  });
  return linkContext(id, holders, { coders: session.coders, signal });
}
