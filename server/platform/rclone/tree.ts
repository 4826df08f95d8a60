import { once } from 'node:events';
import type { ClientHttp2Stream, IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http2';
import * as v from 'valibot';
import { ProviderError } from '../../../web/engine/errors.ts';
import type { ByteRange } from '../../../web/engine/format/index.ts';
import {
  type FileTree,
  type GetOptions,
  pacedSlices,
  type RequestOptions,
  rangeHeader,
  readText,
  send,
} from '../../../web/engine/providers/index.ts';
import { type Bytes, MIB } from '../../../web/engine/util/index.ts';
import { failureOf, type Rclone, withRclone } from './process.ts';

const MAX_REPLY_BYTES = 64 * MIB;
const BRIEFLY = { noModTime: true, noMimeType: true };

const Failure = v.object({ error: v.string() });
const Listing = v.object({ list: v.array(v.object({ Name: v.string() })) });
const Stat = v.object({ item: v.nullable(v.object({})) });
const Info = v.object({ Features: v.record(v.string(), v.boolean()) });
const Done = v.object({});

/** A folder on one of the user's rclone remotes. */
export class RcloneTree implements FileTree {
  readonly #remote: string;
  #features: Record<string, boolean> | undefined;

  constructor(remote: string) {
    this.#remote = remote;
  }

  async list(folder: string, options: RequestOptions): Promise<string[] | undefined> {
    const reply = await this.#call('list', { remote: folder, opt: BRIEFLY }, Listing, options);
    return reply?.list.map(({ Name }) => Name);
  }

  read(path: string, range: ByteRange, options: GetOptions): Promise<Bytes | undefined> {
    const request = { ':path': `/${path}`, range: rangeHeader(range) };
    return this.#stream(request, options, async (stream, reply, rclone) => {
      const headers = await reply;
      const status = Number(headers[':status']);
      const size = Number(/\/(\d+)$/.exec(headers['content-range'] ?? '')?.[1]);
      // rclone answers 404 for some failures, and the caller looks into that.
      if (status === 404) return undefined;
      if (status !== 206 && status !== 416) throw rclone.failure();
      const length = status === 416 ? 0 : Math.min(range.length, size - range.offset);
      if (Number.isNaN(length)) throw rclone.failure();
      return length > 0 ? receive(stream, length, options) : new Uint8Array(0);
    });
  }

  /** rclone makes folders by itself, the top one too, so that is looked for each time. */
  makeFolder(_: string, checkTop: () => Promise<void>): Promise<void> {
    return checkTop();
  }

  async makeTop(options: RequestOptions): Promise<void> {
    if (!(await this.list('', options))) await this.#call('mkdir', { remote: '' }, Done, options);
  }

  write(path: string, bytes: Bytes, options: RequestOptions): Promise<void> {
    const request = { ':method': 'POST', ':path': `/${path}`, 'content-length': bytes.length };
    return this.#stream(request, options, async (stream, reply, rclone) => {
      const sending = async (): Promise<void> => {
        for await (const slice of pacedSlices(bytes, options)) {
          // A copy, since the stream may still hold it when `bytes` is the caller's again.
          await new Promise((resolve) => stream.write(slice.slice(), resolve));
          if (stream.closed || stream.destroyed) return;
        }
        stream.end();
      };
      const sent = sending();
      sent.catch(() => {});
      if (Number((await reply)[':status']) !== 200) throw rclone.failure();
      await sent;
    });
  }

  /** Remotes that cannot rename, such as buckets, have no half-written files either. */
  async writesWhole(options: RequestOptions): Promise<boolean> {
    this.#features ??= (await this.#call('fsinfo', {}, Info, options))?.Features;
    return this.#features?.Move === false;
  }

  async move(
    from: string,
    to: string,
    replaces: boolean,
    options: RequestOptions,
  ): Promise<boolean> {
    const stat = { remote: to, opt: { ...BRIEFLY, filesOnly: true } };
    if (!replaces && (await this.#call('stat', stat, Stat, options))?.item) return false;
    const fs = this.#remote;
    // rclone would take a damaged file of the same size and time for the same, and keep it.
    const _config = replaces ? { IgnoreTimes: true } : { NoCheckDest: true };
    const move = { srcFs: fs, srcRemote: from, dstFs: fs, dstRemote: to, _config };
    if (await this.#call('movefile', move, Done, options)) return true;
    throw new ProviderError('transient', 'it does not find a file that it has just taken');
  }

  async remove(path: string, options: RequestOptions): Promise<boolean> {
    return (await this.#call('deletefile', { remote: path }, Done, options)) !== undefined;
  }

  /** One of the remote control's operations. Undefined if rclone finds no such file or folder. */
  #call<Reply>(
    operation: string,
    parameters: object,
    schema: v.GenericSchema<unknown, Reply>,
    options: RequestOptions,
  ): Promise<Reply | undefined> {
    return withRclone(this.#remote, options.signal, async ({ control, failure }) => {
      const headers = { authorization: control.authorization, 'content-type': 'application/json' };
      const request = { method: 'POST', url: `${control.url}/operations/${operation}`, headers };
      const body = JSON.stringify({ fs: this.#remote, ...parameters });
      const response = await send(request, body, options).catch(() => {
        options.signal?.throwIfAborted();
        throw failure();
      });
      const text = await readText(response, options, MAX_REPLY_BYTES);
      const json = v.safeParse(v.pipe(v.string(), v.parseJson()), text).output;
      if (response.ok && v.is(schema, json)) return json as Reply;
      const error = v.is(Failure, json) ? json.error : `HTTP ${response.status}`;
      if (response.status === 404 && /(object|directory) not found$/.test(error)) return undefined;
      throw failureOf(error);
    });
  }

  #stream<Result>(
    request: OutgoingHttpHeaders,
    { signal }: RequestOptions,
    use: (
      stream: ClientHttp2Stream,
      reply: Promise<IncomingHttpHeaders>,
      rclone: Rclone,
    ) => Promise<Result>,
  ): Promise<Result> {
    return withRclone(this.#remote, signal, async (rclone) => {
      const ended = new AbortController();
      const end = (): void => ended.abort();
      signal?.addEventListener('abort', end);
      try {
        const stream = rclone.session.request(request, { signal: ended.signal });
        const closed = once(stream, 'close').then(() => Promise.reject(rclone.failure()));
        const reply = Promise.race([once(stream, 'response').then(([it]) => it), closed]);
        return await use(stream.on('error', end), reply, rclone);
      } catch (error) {
        signal?.throwIfAborted();
        throw error instanceof ProviderError ? error : rclone.failure();
      } finally {
        signal?.removeEventListener('abort', end);
        end();
      }
    });
  }
}

async function receive(
  stream: AsyncIterable<Bytes>,
  length: number,
  { into, signal, onProgress, pace }: GetOptions,
): Promise<Bytes> {
  const bytes = into?.subarray(0, length) ?? new Uint8Array(length);
  let filled = 0;
  for await (const part of stream) {
    await pace?.wait(part.length);
    signal?.throwIfAborted();
    bytes.set(part, filled);
    filled += part.length;
    onProgress?.(filled);
  }
  signal?.throwIfAborted();
  // Fewer bytes would pass for a file that is cut short.
  if (filled < length) throw new ProviderError('transient', 'the connection broke');
  return bytes;
}
