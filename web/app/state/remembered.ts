type Key =
  'kit' | 'kit-notes' | 'host' | 'read-mode' | 'theme' | 'order' | 'view-mode' | 'try-out-nodes';
export type Lifetime = 'tab' | 'device';

/** A browser may refuse storage altogether, and then nothing is remembered. */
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

export function recall(key: Key, lifetime: Lifetime = 'device'): string | undefined {
  return withStorage(lifetime, (storage) => storage.getItem(`strew-${key}`)) ?? undefined;
}

export function remember(key: Key, value: string, lifetime: Lifetime): void {
  withStorage(lifetime, (storage) => storage.setItem(`strew-${key}`, value));
}

export function forget(key: Key, lifetime: Lifetime): void {
  withStorage(lifetime, (storage) => storage.removeItem(`strew-${key}`));
}
