import type { Command } from './protocol.ts';

interface Extendable {
  waitUntil(work: Promise<unknown>): void;
}

export interface FetchEvent extends Extendable {
  request: Request;
  clientId: string;
  respondWith(response: Response | Promise<Response>): void;
}

interface InstallEvent extends Extendable {
  /** Not in every browser. */
  addRoutes?(rules: { condition: object; source: 'fetch-event' | 'network' }[]): Promise<void>;
}

/** The little that is used of a service worker's scope, whose own types clash with the DOM's. */
interface Scope {
  registration: { scope: string };
  clients: {
    claim(): Promise<void>;
    get(id: string): Promise<Pick<MessagePort, 'postMessage'> | undefined>;
  };
  skipWaiting(): Promise<void>;
  addEventListener(type: 'install', listener: (event: InstallEvent) => void): void;
  addEventListener(
    type: 'message',
    listener: (event: Extendable & { data: Command; ports: readonly MessagePort[] }) => void,
  ): void;
  addEventListener(type: 'fetch', listener: (event: FetchEvent) => void): void;
}

export const scope = self as unknown as Scope;
/** The app's address, with its last slash. */
export const BASE = scope.registration.scope;
