import { setFlagsFromString } from 'node:v8';

/**
 * For commands that go through much of the catalog. V8 otherwise lets garbage grow to four times
 * what is in use before it collects any.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=30');
}
