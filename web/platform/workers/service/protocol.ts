// Types only: the service worker must build into one classic script that imports nothing.

/** What a page asks of the service worker. */
export type Command =
  /** After a hard reload, the page has no controller until the worker claims it. */
  | 'claim'
  | 'keep-shell'
  /** With a port, to which the shared files with this id go. */
  | { share: string };

/** Sent to the page that a media element's request came from, with a port for the answer. */
export interface RangeAsk {
  mediaUrl: string;
  offset: number;
  /** Infinite when the request gives no end. */
  length: number;
}

/** The start of what was asked for, and no bytes if that is past the end. */
export interface RangeAnswer {
  type: string;
  size: number;
  bytes: Uint8Array<ArrayBuffer>;
}

export type RangeReply = RangeAnswer | 'gone' | 'failed';

/** The build's `shell.json`: the files that the app opens with, and the integrity hash of each. */
export type ShellList = Record<string, string>;
