// Types only: the service worker must build into one classic script that imports nothing.

/** Sent to the service worker itself, with the port that the other messages travel on. */
export interface SaveOffer {
  url: string;
  /** Already safe as a file name. */
  name: string;
  size: number;
}

/**
 * The URL of a running download. Any event keeps a service worker alive; traffic on a port does
 * not. A worker that was stopped all the same has lost the download, and sends the URL back.
 */
export type Ping = string;

export type WorkerMessage = SaveOffer | Ping;

/** The page answers each 'pull' with one of these, and may send 'abort' at any time. */
export type PageMessage = Uint8Array<ArrayBuffer> | 'end' | 'abort';

export type SaveEvent =
  /** The offer's URL can be opened. */
  | 'ready'
  | 'pull'
  | 'saved'
  /** The browser wants no more. */
  | 'cancelled'
  /** The bytes did not add up to the size, and the download has been failed. */
  | 'wrong-size';
