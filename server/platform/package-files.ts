import { createRequire } from 'node:module';

/** Finds one of the `imports` of package.json, from the sources and from either build alike. */
export function packageFile(name: '#app' | '#coding-worker'): string {
  return createRequire(import.meta.url).resolve(name);
}
