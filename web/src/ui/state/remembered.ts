type Key = 'kit' | 'read-mode';
type Lifetime = 'tab' | 'device';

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

export function recall(key: Key): string | undefined {
  const read = (storage: Storage) => storage.getItem(`strew-${key}`);
  return withStorage('tab', read) ?? withStorage('device', read) ?? undefined;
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
