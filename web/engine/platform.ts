import type { Core } from './core/index.ts';
import { StrewError } from './errors.ts';
import type { Provider } from './providers/index.ts';
import {
  addressOf,
  type Connector,
  type ProviderConfig,
  providerTypeOf,
} from './providers/index.ts';
import type { StartWorker } from './transfer/index.ts';
import type { Bytes } from './util/index.ts';

/** A key-value store on this device. Losing it costs only time. Keys are short and ASCII. */
export interface Cache {
  /** All or nothing. */
  write(entries: readonly (readonly [key: string, value: Bytes])[]): Promise<void>;
  /** The value of each key, or undefined. */
  read(keys: readonly string[]): Promise<(Bytes | undefined)[]>;
  /** Every entry whose key starts with `prefix`. */
  scan(prefix: string): Promise<[key: string, value: Bytes][]>;
  /** Deletes every entry whose key starts with one of `prefixes`. */
  remove(prefixes: readonly string[]): Promise<void>;
  close(): Promise<void>;
}

/** What the engine needs from a browser or from Node. */
export interface Platform extends Connector {
  /** For the little arithmetic that runs outside the workers. */
  core: Core;
  workerCount: number;
  startWorker: StartWorker;
  /** Several tabs or processes may open one name at once. */
  openCache(name: string): Promise<Cache>;
  /** Since the system started, by a clock that nobody can set. A browser has none. */
  uptimeMs?: (() => number) | undefined;
}

/** Connects the provider types that work everywhere. */
export function connectOverHttp(config: ProviderConfig): Provider {
  const { open } = providerTypeOf(config);
  if (open) return open(config);
  throw new StrewError(
    'invalid',
    `The ${config.type} provider ${addressOf(config)} can only be used from the command line.`,
  );
}
