type Key = 'kit' | 'read-mode' | 'theme' | 'order';
export type Lifetime = 'tab' | 'device';

/** A browser may refuse storage altogether. Strew then only asks again. */
function withStorage<Result>(
  lifetime: Lifetime,
  use: (storage: Storage) => Result,
): Result | undefined {
  try {
    return use(lifetime === 'tab' ? sessionStorage : localStorage);
  } catch {
    return undefined;
  }
}

function read(key: Key, lifetime: Lifetime): string | undefined {
  return withStorage(lifetime, (storage) => storage.getItem(`strew-${key}`)) ?? undefined;
}

export function recall(key: Key): string | undefined {
  return read(key, lifetimeOf(key));
}

/** Where `recall` looks. */
export function lifetimeOf(key: Key): Lifetime {
  return read(key, 'tab') === undefined ? 'device' : 'tab';
}

export function remember(key: Key, value: string, lifetime: Lifetime): void {
  forget(key);
  withStorage(lifetime, (storage) => storage.setItem(`strew-${key}`, value));
}

export function forget(key: Key): void {
  for (const lifetime of ['tab', 'device'] as const) {
    withStorage(lifetime, (storage) => storage.removeItem(`strew-${key}`));
  }
}
