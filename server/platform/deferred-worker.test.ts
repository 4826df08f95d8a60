import { expect, test, vi } from 'vitest';
import { MIB } from '../../web/engine/util/bytes.ts';
import { deferredWorker } from './deferred-worker.ts';

function deferred() {
  const coderAt = (place) => ({ encode: async () => place, stretch: async () => place });
  const stop = vi.fn();
  const start = vi.fn(() => ({ coder: coderAt('worker'), stop }));
  const worker = deferredWorker(coderAt('inline'), start);
  const encode = (bytes) => worker.coder.encode({ plain: new Uint8Array(bytes) });
  return { worker, encode, start, stop };
}

test('small jobs start no worker until they add up', async () => {
  const { worker, encode, start, stop } = deferred();
  expect([await encode(MIB), await encode(MIB)]).toEqual(['inline', 'inline']);
  expect(start).not.toHaveBeenCalled();
  expect([await encode(MIB / 8), await encode(MIB / 8)]).toEqual(['worker', 'worker']);
  expect(await encode(100)).toBe('inline');
  worker.stop();
  expect(start).toHaveBeenCalledOnce();
  expect(stop).toHaveBeenCalledOnce();
});

test('a large job or a passphrase goes to the worker at once', async () => {
  expect(await deferred().encode(3 * MIB)).toBe('worker');
  expect(await deferred().worker.coder.stretch()).toBe('worker');
});
