import { ProviderError, type ProviderFault } from '../errors.ts';

// What a storage node and its clients agree on. See docs/node-api.md.

/**
 * The URLs are fixed because browsers cache preflights by full URL, and reads are POSTs because
 * browsers run concurrent GETs of one URL one after another.
 */
export const NODE_PATHS = {
  put: '/v1/object',
  socket: '/v1/socket',
  read: '/v1/read',
  check: '/v1/check',
  list: '/v1/list',
  delete: '/v1/delete',
  shelf: '/v1/shelf',
} as const;

/** Anyone may read `links/…` below this, or below this and a tenant's shelf. */
export const PUBLIC_PATH = '/v1/public';
export const SHELF_PATTERN = /^[0-9a-f]{16}$/;

export const NAME_HEADER = 'strew-name';
/** On every reply, so that another web server's 200 or 404 is never taken for a node's. */
export const NODE_HEADER = 'strew-node';
/** How long a node wants to be left alone after `too-many-requests`. */
export const RETRY_AFTER_SECONDS = 1;
export const MAX_PAGE_NAMES = 1000;
/** The most that one message on a socket may hold. */
export const SOCKET_MESSAGE_BYTES = 256 * 1024;
/** What a header can carry unchanged. */
export const TOKEN_PATTERN = /^[!-~]{1,1024}$/;

export const REFUSALS = {
  'bad-request': { status: 400, fault: 'permanent', cause: 'the request was refused' },
  'bad-token': { status: 401, fault: 'permanent', cause: 'the token was refused' },
  'not-allowed': { status: 403, fault: 'permanent', cause: 'the token does not allow that' },
  'bad-origin': { status: 403, fault: 'permanent', cause: 'it does not serve this web page' },
  'no-links': { status: 403, fault: 'permanent', cause: 'its operator has turned links off' },
  'not-writable': { status: 403, fault: 'permanent', cause: 'its folder cannot be written' },
  'not-readable': { status: 403, fault: 'permanent', cause: 'its folder cannot be read' },
  'no-such-object': { status: 404, fault: 'absent', cause: 'no such object' },
  'no-such-route': { status: 404, fault: 'permanent', cause: 'the node has no such address' },
  'newer-format': { status: 409, fault: 'permanent', cause: 'a newer Strew is needed' },
  'link-expired': { status: 410, fault: 'absent', cause: 'the link has expired' },
  'too-large': { status: 413, fault: 'permanent', cause: 'the object is too large' },
  'wrong-bytes': { status: 422, fault: 'corrupt', cause: 'the bytes do not match their name' },
  'too-many-requests': { status: 429, fault: 'transient', cause: 'it gets too many requests' },
  failed: { status: 500, fault: 'transient', cause: 'its storage failed' },
  'bucket-failed': { status: 502, fault: 'transient', cause: 'its bucket failed' },
  'folder-missing': { status: 503, fault: 'transient', cause: 'its folder is missing' },
  stopping: { status: 503, fault: 'transient', cause: 'it is shutting down' },
  'disk-full': { status: 507, fault: 'permanent', cause: 'its disk is full' },
  'over-quota': { status: 507, fault: 'permanent', cause: 'your quota there is full' },
} satisfies Record<string, { status: number; fault: ProviderFault; cause: string }>;

export type RefusalCode = keyof typeof REFUSALS;

export function isRefusalCode(text: string): text is RefusalCode {
  return Object.hasOwn(REFUSALS, text);
}

/** Why a store did not do as asked. It reads the same from a folder and from a node. */
export class Refusal extends ProviderError {
  readonly refusal: RefusalCode;
  readonly status: number;
  readonly detail: string | undefined;

  constructor(refusal: RefusalCode, detail?: string, options?: ErrorOptions) {
    const { status, fault, cause } = REFUSALS[refusal];
    super(fault, detail ? `${cause} (${detail})` : cause, options);
    this.refusal = refusal;
    this.status = status;
    this.detail = detail;
  }
}
