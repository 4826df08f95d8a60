import { type Context, use } from 'react';

/** The value of a context that `DriveProviders` fills while a vault is open. */
export function useProvided<Value>(context: Context<Value | undefined>): Value {
  const value = use(context);
  if (value === undefined) throw new Error('No vault is open.');
  return value;
}
