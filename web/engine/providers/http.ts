import { ProviderError } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import { Budget, type Bytes, borrowParts, getOrAdd, KIB, MIB } from '../util/index.ts';
import { BusyError } from './backoff.ts';
import { isMixedContent } from './loopback.ts';
import type { GetOptions, RequestOptions } from './provider.ts';

const UPLOAD_SLICE_BYTES = 256 * KIB;
const MAX_TEXT_BYTES = 16 * KIB;
const MAX_QUOTED_CHARACTERS = 120;
export const IS_BROWSER = typeof XMLHttpRequest !== 'undefined';
/**
 * A browser has six connections a host, and several providers may share a host. Two stay free, or a
 * request that waits behind slow uploads would be taken for a stalled provider.
 */
const PUTS_A_HOST = IS_BROWSER ? 4 : Number.POSITIVE_INFINITY;
const putsByHost = new Map<string, Budget>();
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  /** For `send` only. */
  init?: Pick<RequestInit, 'cache'>;
}

/** No reply came, or none that a page may see. */
export class UnreachableError extends ProviderError {}

export const RAISE_BODY_LIMIT = 'raise that to 50 MiB, as with "client_max_body_size 50m" on nginx';

/** A server, or a proxy before it, takes no body of that size. */
export class BodyLimitError extends ProviderError {
  constructor() {
    super(
      'permanent',
      `its server or a proxy limits the size of uploads (HTTP 413): ${RAISE_BODY_LIMIT}`,
    );
  }
}

export class NoRangesError extends ProviderError {
  constructor() {
    super('permanent', 'it does not serve the byte range that is asked for');
  }
}

type Fetch = (url: string, init: RequestInit) => Promise<Response>;
let transport: Fetch = (url, init) => fetch(url, init);

/** For Node, whose own `fetch` knows no proxies. It may throw a `ProviderError`. */
export function sendThrough(other: Fetch): void {
  transport = other;
}

export function putSlotsAt(url: string): Budget {
  return getOrAdd(putsByHost, new URL(url).host, () => new Budget(PUTS_A_HOST));
}

/** Sends a request with at most a short body. The caller reads or discards the reply's body. */
export function send(
  request: HttpRequest,
  body: string | undefined,
  { signal }: RequestOptions = {},
): Promise<Response> {
  const { url, method, headers, init } = request;
  return fetchOnce(url, { ...init, method, headers, body, signal });
}

/** Sends `bytes`, reporting progress. The reply's body is expected to be short. */
export function upload(
  request: HttpRequest,
  bytes: Bytes,
  options: RequestOptions = {},
): Promise<Response> {
  return IS_BROWSER ? uploadBlob(request, bytes, options) : uploadStream(request, bytes, options);
}

/** Reads a body of at most `maxBytes`, and fails as soon as it proves to be longer. */
export async function readBody(
  response: Response,
  maxBytes: number,
  { into, signal, onProgress, pace }: GetOptions = {},
): Promise<Bytes> {
  if (!response.body) return new Uint8Array(0);
  const declared = declaredLength(response);
  if (declared !== undefined && declared > maxBytes) {
    discardBody(response);
    throw tooLong();
  }
  const target = into?.subarray(0, maxBytes) ?? new Uint8Array(declared ?? maxBytes);
  let filled = 0;
  try {
    for await (const part of borrowParts(response.body)) {
      if (pace) await pace.wait(part.length);
      signal?.throwIfAborted();
      if (filled + part.length > target.length) throw tooLong();
      target.set(part, filled);
      filled += part.length;
      onProgress?.(filled);
    }
  } catch (cause) {
    throw brokenBy(cause, signal);
  }
  signal?.throwIfAborted();
  return target.subarray(0, filled);
}

export async function readText(
  response: Response,
  { signal, onProgress }: RequestOptions = {},
  maxBytes = MAX_TEXT_BYTES,
): Promise<string> {
  const decoder = new TextDecoder();
  let text = '';
  let received = 0;
  try {
    for await (const part of response.body ? borrowParts(response.body) : []) {
      received += part.length;
      if (received > maxBytes) throw tooLong();
      text += decoder.decode(part, { stream: true });
      onProgress?.(received);
    }
  } catch (cause) {
    throw brokenBy(cause, signal);
  }
  signal?.throwIfAborted();
  return text + decoder.decode();
}

/** The bytes, at the pace of any rate limit. A slice counts as sent when the next is asked for. */
export async function* pacedSlices(
  bytes: Bytes,
  { signal, onProgress, pace }: RequestOptions,
  mostBytes = UPLOAD_SLICE_BYTES,
): AsyncGenerator<Bytes, void> {
  const step = Math.min(mostBytes, pace?.stepBytes ?? mostBytes);
  for (let offset = 0; offset < bytes.length; offset += step) {
    const slice = bytes.subarray(offset, offset + step);
    if (pace) await pace.wait(slice.length);
    yield slice;
    onProgress?.(offset + slice.length);
    signal?.throwIfAborted();
  }
}

/** Frees the connection of a reply whose body is of no use. */
export function discardBody(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/** Whether a status means "not now" rather than "no". */
export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function isBusyStatus(status: number): boolean {
  return status === 429 || status === 503;
}

/** What a reply means by its status alone. Undefined for a plain "no", which the caller words. */
export function errorForStatus(response: Response): ProviderError | undefined {
  const { status } = response;
  if (status === 507) return new ProviderError('permanent', `it is full (HTTP ${status})`);
  if (status === 413) return new BodyLimitError();
  if (isBusyStatus(status)) return new BusyError(`it is busy (HTTP ${status})`, response);
  if (!isTransientStatus(status)) return undefined;
  return new ProviderError('transient', `not available (HTTP ${status})`);
}

/** Whether a page gets a reply from there, though it may not read it. Only browsers hide replies. */
export async function answersUnseen(url: string, { signal }: RequestOptions): Promise<boolean> {
  if (!IS_BROWSER) return false;
  return fetch(url, { mode: 'no-cors', cache: 'no-store', credentials: 'omit', signal }).then(
    () => true,
    () => false,
  );
}

/** Whether this is a success that a page from `origin` may read. */
export function isOpenTo(origin: string, { ok, headers }: Response): boolean {
  return ok && [origin, '*'].includes(headers.get('access-control-allow-origin') ?? '');
}

/** Outside a browser: whether a page from `origin` would be allowed to send such a request. */
export async function passesPreflight(
  url: string,
  method: string,
  origin: string,
  options: RequestOptions,
  sent: readonly string[] = [],
): Promise<boolean> {
  const names = sent.map((name) => name.toLowerCase());
  const headers = {
    origin,
    'access-control-request-method': method,
    ...(names.length > 0 && { 'access-control-request-headers': names.join(',') }),
  };
  const preflight = await send({ method: 'OPTIONS', url, headers }, undefined, options);
  discardBody(preflight);
  const allows = (what: string, name: string): boolean => {
    const list = preflight.headers.get(`access-control-allow-${what}`) ?? '';
    return list
      .toLowerCase()
      .split(/\s*,\s*/)
      .some((it) => it === name || it === '*');
  };
  return (
    isOpenTo(origin, preflight) &&
    (method === 'GET' || allows('methods', method.toLowerCase())) &&
    names.every((name) => allows('headers', name))
  );
}

/** HTTP has no empty range, and an absent object must still be told from one that is there. */
export function rangeHeader({ offset, length }: ByteRange): string {
  return `bytes=${offset}-${offset + Math.max(length, 1) - 1}`;
}

/**
 * Whether the body of a successful reply is the range. False if the object ends before that starts.
 * Some servers send a range with 200, and all may send a whole object that is no longer than it.
 * A CORS rule may hide `Content-Range`; the caller's hashes then catch a wrong range.
 */
export function checkRange(response: Response, { offset, length }: ByteRange): boolean {
  const stated = response.headers.get('content-range');
  const size = stated ? Number(/\/(\d+)$/.exec(stated)?.[1]) : declaredLength(response);
  const isWhole = !stated && response.status !== 206;
  if ((stated || isWhole) && size !== undefined && size <= offset) return false;
  if (stated ? stated.startsWith(`bytes ${offset}-`) : !isWhole) return true;
  if (isWhole && offset === 0 && (size ?? 0) <= length) return true;
  discardBody(response);
  throw new NoRangesError();
}

/** A provider's own words, made fit for one line of a terminal or a page. */
export function tidyUntrustedText(text: string): string {
  const characters = [...text.replace(/[\p{C}\s]+/gu, ' ').trim()];
  const ending = characters.length > MAX_QUOTED_CHARACTERS ? '…' : '';
  return characters.slice(0, MAX_QUOTED_CHARACTERS).join('') + ending;
}

async function fetchOnce(url: string, init: RequestInit & { duplex?: 'half' }): Promise<Response> {
  let response: Response;
  try {
    response = await transport(url, { ...init, redirect: 'manual', credentials: 'omit' });
  } catch (cause) {
    init.signal?.throwIfAborted();
    throw cause instanceof ProviderError ? cause : unreachable(url, cause);
  }
  if (response.type === 'opaqueredirect' || REDIRECT_STATUSES.includes(response.status)) {
    discardBody(response);
    throw redirected();
  }
  return response;
}

/** Node pulls each slice as the socket drains, which makes the pulls a measure of progress. */
async function uploadStream(
  { method, url, headers }: HttpRequest,
  bytes: Bytes,
  options: RequestOptions,
): Promise<Response> {
  const { signal, onProgress } = options;
  const slices = pacedSlices(bytes, options);
  let settled = false;
  const body = new ReadableStream<Bytes>(
    {
      async pull(controller) {
        // After an early reply, `bytes` is the caller's again.
        if (settled) return;
        const { done, value } = await slices.next();
        if (settled) return;
        if (done) controller.close();
        else controller.enqueue(value);
      },
    },
    { highWaterMark: 0 },
  );
  try {
    const response = await fetchOnce(url, {
      method,
      headers: { ...headers, 'content-length': String(bytes.length) },
      body,
      duplex: 'half',
      signal,
    });
    if (response.ok) onProgress?.(bytes.length);
    return response;
  } finally {
    settled = true;
  }
}

/**
 * In browsers only XMLHttpRequest reports upload progress. The body is a Blob because Chromium
 * sends an ArrayBuffer ten times slower while a debugger is attached. Without one it is a little
 * quicker, but its copies add 100 MB to the tab.
 */
async function uploadBlob(
  { method, url, headers }: HttpRequest,
  bytes: Bytes,
  { signal, onProgress, pace }: RequestOptions,
): Promise<Response> {
  if (pace) await pace.wait(bytes.length);
  const body = await blobOf(bytes);
  collectBlobsAfter(bytes.length);
  signal?.throwIfAborted();
  const xhr = new XMLHttpRequest();
  const abort = () => xhr.abort();
  signal?.addEventListener('abort', abort);
  try {
    await new Promise((resolve, reject) => {
      xhr.open(method, url);
      xhr.responseType = 'arraybuffer';
      for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
      xhr.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
      xhr.onprogress = ({ loaded }) => {
        if (loaded <= MAX_TEXT_BYTES) return;
        reject(tooLong());
        abort();
      };
      xhr.onload = resolve;
      xhr.onerror = () => reject(unreachable(url));
      // The browser aborts too, when the page is stopped.
      xhr.onabort = () => reject(signal?.aborted ? signal.reason : unreachable(url));
      xhr.send(body);
    });
  } finally {
    signal?.removeEventListener('abort', abort);
  }
  // XMLHttpRequest cannot be kept from following a redirect, though it drops the Authorization
  // header when the origin changes. The reply is from elsewhere, so it acknowledges nothing.
  if (xhr.responseURL !== new URL(url).href) throw redirected();
  return responseOf(xhr);
}

const blobs = { bytes: 0, ballast: new ArrayBuffer(0) };

/**
 * A Blob cannot be freed by hand, and the garbage collector does not know its size. A buffer that is
 * never touched takes no memory, but brings the next collection forward.
 */
function collectBlobsAfter(bytes: number): void {
  blobs.bytes += bytes;
  if (blobs.bytes < 24 * MIB) return;
  blobs.bytes = 0;
  blobs.ballast = new ArrayBuffer(64 * MIB);
}

/** `new Blob` first copies the bytes to fresh memory in the tab, which slows an upload by a tenth. */
function blobOf(bytes: Bytes): Promise<Blob> {
  const stream = new ReadableStream<Bytes>({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  return new Response(stream).blob().catch((cause) => {
    throw new ProviderError('transient', 'the browser has no memory left to send it', { cause });
  });
}

function responseOf(xhr: XMLHttpRequest): Response {
  if (xhr.status < 200 || xhr.status > 599) throw unreachable(xhr.responseURL);
  const headers = new Headers();
  for (const line of xhr.getAllResponseHeaders().split('\r\n')) {
    const colon = line.indexOf(':');
    if (colon > 0) headers.append(line.slice(0, colon), line.slice(colon + 1));
  }
  const body: ArrayBuffer | null = xhr.response;
  return new Response(body?.byteLength ? body : null, { status: xhr.status, headers });
}

function declaredLength(response: Response): number | undefined {
  const header = response.headers.get('content-length') ?? '';
  return /^\d+$/.test(header) ? Number(header) : undefined;
}

/** Browsers hide why a request failed. Node says, and two of its reasons need a person. */
function unreachable(url: string, cause?: unknown): ProviderError {
  const reason = cause instanceof Error && cause.cause instanceof Error ? cause.cause : undefined;
  if (reason?.message === 'bad port') {
    return new ProviderError('permanent', 'its port is one that web clients block', { cause });
  }
  if (reason && 'code' in reason && /CERT|UNABLE_TO_VERIFY/.test(String(reason.code))) {
    return new ProviderError('permanent', 'its TLS certificate is not trusted', { cause });
  }
  const mayBeBlocked = isMixedContent(globalThis.location?.origin ?? '', url);
  const hint = mayBeBlocked ? ', or the browser keeps this HTTPS page from plain HTTP' : '';
  return new UnreachableError('transient', `not reachable${hint}`, { cause });
}

function brokenBy(cause: unknown, signal: AbortSignal | undefined): unknown {
  if (signal?.aborted) return signal.reason;
  if (cause instanceof ProviderError) return cause;
  return new ProviderError('transient', 'the connection broke', { cause });
}

/** For `catch`, after importing a module on demand. */
export function notLoaded(cause: unknown): never {
  throw new ProviderError('transient', 'a part of Strew did not load: reload the page', { cause });
}

function redirected(): ProviderError {
  return new ProviderError('permanent', 'it redirects to another address');
}

function tooLong(): ProviderError {
  return new ProviderError('corrupt', 'it sent more than was asked for');
}
