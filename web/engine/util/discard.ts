import type { Bytes } from './bytes.ts';

/** Safari has kept, in another process, all that was ever posted to a closed port. */
const IS_SAFE = /Chrome\/|Firefox\/|^Node/.test(globalThis.navigator?.userAgent ?? 'Node');

let nowhere: MessagePort | undefined;

/**
 * Frees whole buffers now, by moving them to a port that nobody holds. The next allocation then
 * gets the same memory, still in the cache. WebCrypto's results otherwise wait for a full garbage
 * collection, and the page faults of ever fresh ones cost as much as AES does.
 * `ArrayBuffer.transfer` is no substitute: Chromium then keeps them longer still.
 * Other engines are left to their own collectors.
 */
export function discard(...spent: readonly Bytes[]): void {
  if (!IS_SAFE) return;
  if (!nowhere) {
    const { port1, port2 } = new MessageChannel();
    // Chromium ignores a post to a port that is itself closed, or has been started and knows.
    port2.close();
    nowhere = port1;
  }
  nowhere.postMessage(
    null,
    spent.map(({ buffer }) => buffer),
  );
}
