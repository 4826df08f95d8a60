import type { VaultParts } from '../parts.ts';
import type { TransferContext } from '../transfer/context.ts';
import { linkContext } from './link-context.ts';
import type { LinkRecord } from './records.ts';

/** A link's copy, reached with the vault's credentials. Providers that have left are not in it. */
export function ownersContext(
  { session, context }: Pick<VaultParts, 'session' | 'context'>,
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
