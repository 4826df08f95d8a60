import { ProviderError } from '../errors.ts';
import type { ByteRange } from '../format/index.ts';
import { type Bytes, borrowParts, KIB } from '../util/index.ts';
import { BusyError } from './backoff.ts';
import type { GetOptions, RequestOptions } from './provider.ts';

const UPLOAD_SLICE_BYTES = 256 * KIB;
const MAX_TEXT_BYTES = 16 * KIB;
const MAX_QUOTED_CHARACTERS = 120;
export const IS_BROWSER = typeof XMLHttpRequest !== 'undefined';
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
  { into, signal, onProgress }: GetOptions = {},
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
      signal?.throwIfAborted();
      if (filled + part.length > target.length) throw tooLong();
      target.set(part, filled);
      filled += part.length;
      onProgress?.(filled);
    }
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof ProviderError) throw cause;
    throw new ProviderError('transient', 'the connection broke', { cause });
  }
  signal?.throwIfAborted();
  return target.subarray(0, filled);
}

export async function readText(
  response: Response,
  options: RequestOptions = {},
  maxBytes = MAX_TEXT_BYTES,
): Promise<string> {
  // A full-size buffer, because Content-Length is too small when a proxy compresses the text.
  const into = new Uint8Array(maxBytes);
  return new TextDecoder().decode(await readBody(response, maxBytes, { ...options, into }));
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
): Promise<boolean> {
  const headers = { origin, 'access-control-request-method': method };
  const preflight = await send({ method: 'OPTIONS', url, headers }, undefined, options);
  discardBody(preflight);
  return isOpenTo(origin, preflight);
}

/** HTTP has no empty range, and an absent object must still be told from one that is there. */
export function rangeHeader({ offset, length }: ByteRange): string {
  return `bytes=${offset}-${offset + Math.max(length, 1) - 1}`;
}

export function checkStartsAt(response: Response, offset: number): void {
  if (startsAt(response, offset)) return;
  discardBody(response);
  throw new ProviderError('permanent', 'it does not serve the byte range that is asked for');
}

/** A CORS rule may hide `Content-Range`. The caller's hashes then catch a wrong range. */
function startsAt({ status, headers }: Response, offset: number): boolean {
  if (status !== 206) return status === 200 && offset === 0;
  return headers.get('content-range')?.startsWith(`bytes ${offset}-`) ?? true;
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
    response = await fetch(url, { ...init, redirect: 'manual', credentials: 'omit' });
  } catch (cause) {
    init.signal?.throwIfAborted();
    throw unreachable(cause);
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
  { signal, onProgress }: RequestOptions,
): Promise<Response> {
  let sent = 0;
  let settled = false;
  const body = new ReadableStream<Bytes>(
    {
      pull(controller) {
        // After an early reply, `bytes` is the caller's again.
        if (settled) return;
        if (sent > 0) onProgress?.(sent);
        const slice = bytes.subarray(sent, sent + UPLOAD_SLICE_BYTES);
        sent += slice.length;
        if (slice.length > 0) controller.enqueue(slice);
        if (sent === bytes.length) controller.close();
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
  { signal, onProgress }: RequestOptions,
): Promise<Response> {
  const body = await blobOf(bytes);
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
      xhr.onerror = () => reject(unreachable());
      // The browser aborts too, when the page is stopped.
      xhr.onabort = () => reject(signal?.aborted ? signal.reason : unreachable());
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
  if (xhr.status < 200 || xhr.status > 599) throw unreachable();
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
function unreachable(cause?: unknown): ProviderError {
  const reason = cause instanceof Error && cause.cause instanceof Error ? cause.cause : undefined;
  if (reason?.message === 'bad port') {
    return new ProviderError('permanent', 'its port is one that web clients block', { cause });
  }
  if (reason && 'code' in reason && /CERT|UNABLE_TO_VERIFY/.test(String(reason.code))) {
    return new ProviderError('permanent', 'its TLS certificate is not trusted', { cause });
  }
  return new UnreachableError('transient', 'not reachable', { cause });
}

function redirected(): ProviderError {
  return new ProviderError('permanent', 'it redirects to another address');
}

function tooLong(): ProviderError {
  return new ProviderError('corrupt', 'it sent more than was asked for');
}
