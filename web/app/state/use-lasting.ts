import { createContext } from 'react';
import { useProvided } from './context.ts';

export const LastingContext = createContext<Map<unknown, unknown> | undefined>(undefined);

/**
 * One instance of `type`, which outlives the component and lasts until the vault is closed. It is
 * for work that goes on after its page is left, and whose code loads only with that page.
 */
export function useLasting<Args extends unknown[], Value>(
  type: new (...args: Args) => Value,
  ...args: Args
): Value {
  const instances = useProvided(LastingContext);
  if (!instances.has(type)) instances.set(type, new type(...args));
  return instances.get(type) as Value;
}
