/** Chromium is told that this name is 127.0.0.1, but does not trust it as it does localhost. */
export const OTHER_HOST = 'strew.test';
export const RESOLVE_OTHER_HOST = `--host-resolver-rules=MAP ${OTHER_HOST} 127.0.0.1`;
