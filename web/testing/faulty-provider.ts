import { ProviderError } from '../engine/errors.ts';
import type { Provider } from '../engine/providers/provider.ts';
import { sleep } from '../engine/util/async.ts';

const SLICE_BYTES = 64 * 1024;

/** Wraps a real provider, to count what reaches it and to inject faults. */
export class FaultyProvider implements Provider {
  /** Requests that it matches never answer. */
  stalls = (_verb: string, _name: string) => false;
  /** Requests that it matches fail with `failure`. */
  fails = (_verb: string, _name: string) => false;
  failure = new ProviderError('transient', 'not reachable');
  /** For each request of a pack on its own. */
  bytesPerSecond = Number.POSITIVE_INFINITY;
  /** A silence before a pack is stored, as when a proxy has swallowed its body. */
  putDelayMs = 0;
  /** Off, it is like a bucket, which cannot hash its own objects. */
  checks = true;
  requests: { verb: string; name: string; bytes: number }[] = [];
  readonly #inner: Provider;

  constructor(inner: Provider) {
    this.#inner = inner;
  }

  get clockOffsetMs() {
    return this.#inner.clockOffsetMs;
  }

  get packReads() {
    return this.requests.filter(({ verb, name }) => verb === 'get' && name.startsWith('packs/'));
  }

  async put(name, bytes, options = {}) {
    const request = await this.#admit('put', name, options);
    await this.#pace(request, bytes.length, options);
    if (name.startsWith('packs/')) await sleep(this.putDelayMs, options.signal);
    await this.#inner.put(name, bytes, { signal: options.signal });
  }

  async get(name, range, options = {}) {
    const request = await this.#admit('get', name, options);
    const bytes = await this.#inner.get(name, range, { ...options, onProgress: undefined });
    await this.#pace(request, bytes.length, options);
    return bytes;
  }

  /** Undefined where the provider inside cannot check, or when `checks` is off. */
  get check() {
    if (!this.checks || !this.#inner.check) return undefined;
    return async (name, options = {}) => {
      await this.#admit('check', name, options);
      return this.#inner.check(name, options);
    };
  }

  async publicAddress(options = {}) {
    return this.#inner.publicAddress?.(options);
  }

  async list(kind, after, options = {}) {
    await this.#admit('list', kind, options);
    return this.#inner.list(kind, after, options);
  }

  async delete(name, options = {}) {
    await this.#admit('delete', name, options);
    return this.#inner.delete(name, options);
  }

  async #admit(verb, name, { signal }) {
    const request = { verb, name, bytes: 0 };
    this.requests.push(request);
    if (this.stalls(verb, name)) await sleep(2 ** 30, signal);
    if (this.fails(verb, name)) throw this.failure;
    return request;
  }

  async #pace(request, length, { signal, onProgress }) {
    const isPaced = Number.isFinite(this.bytesPerSecond) && request.name.startsWith('packs/');
    while (request.bytes < length) {
      const slice = Math.min(SLICE_BYTES, length - request.bytes);
      if (isPaced) await sleep((1000 * slice) / this.bytesPerSecond, signal);
      request.bytes += slice;
      onProgress?.(request.bytes);
    }
  }
}
