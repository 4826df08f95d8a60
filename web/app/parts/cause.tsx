import type { ReactNode } from 'react';
import { count, messageOf, TooFewProvidersError } from '../../engine/index.ts';
import { withoutAddresses } from '../words.ts';

const names = new Intl.ListFormat('en-GB');

/** Why something failed. A lack of providers gives the numbers, and names those that are missing. */
export function Cause({ error }: { error: unknown }): ReactNode {
  if (!(error instanceof TooFewProvidersError)) return <p>{withoutAddresses(messageOf(error))}</p>;
  const { needed, available, missing } = error;
  const causes = [...new Set(missing.map(({ cause }) => cause))];
  const groups = causes.map((cause) => {
    const providers = missing.filter((it) => it.cause === cause);
    const labels = providers.map(({ provider }) => withoutAddresses(provider));
    return `${names.format(labels)} (${cause})`;
  });
  return (
    <p>
      This needs {count(needed, 'provider')}, but {available === 0 ? 'none' : `only ${available}`}{' '}
      can be used. Missing: {groups.join('; ')}.
    </p>
  );
}
