import { LRUCache } from 'lru-cache';
import {
  type Connector,
  comparableAddress,
  MAX_PROVIDERS,
  type Provider,
  type ProviderConfig,
} from '../../web/engine/providers/index.ts';
import type { Loan } from '../../web/host-protocol.ts';
import { sha256 } from '../node/access/bearer.ts';
import type { HostKit } from './host-kit.ts';

/** Which providers the bridge relays to, and under which ids. */
export class Lender {
  readonly #kit: HostKit;
  readonly #connector: Connector;
  /** By the whole entry, so that a new password makes a new connection. */
  readonly #connected = new LRUCache<string, Provider>({ max: 2 * MAX_PROVIDERS });
  /** Providers that a page with the set-up token is about to put in the kit. */
  readonly #candidates = new LRUCache<string, ProviderConfig>({ max: MAX_PROVIDERS });

  constructor(kit: HostKit, connector: Connector) {
    this.#kit = kit;
    this.#connector = connector;
  }

  /** Its id follows the address alone, so that an open page outlasts a change of credentials. */
  loanOf(config: ProviderConfig): Loan {
    return { id: addressId(config), checks: this.#connect(config).check !== undefined };
  }

  /** A provider remembers what it has seen, so that a swapped disk would stay "not mounted". */
  reconnect(): void {
    this.#connected.clear();
  }

  ofKit(id: string): Provider | undefined {
    const config = this.#kit.current?.providers.find((it) => addressId(it) === id);
    return config && this.#connect(config);
  }

  propose(config: ProviderConfig): Loan {
    const id = idOf(JSON.stringify(config));
    this.#candidates.set(id, config);
    return { ...this.loanOf(config), id };
  }

  ofCandidate(id: string): Provider | undefined {
    const config = this.#candidates.get(id);
    return config && this.#connect(config);
  }

  #connect(config: ProviderConfig): Provider {
    const key = JSON.stringify(config);
    const provider = this.#connected.get(key) ?? this.#connector.connect(config);
    this.#connected.set(key, provider);
    return provider;
  }
}

function addressId(config: ProviderConfig): string {
  return idOf(`${config.type} ${comparableAddress(config)}`);
}

/** A hash, because a proxy logs the URLs that hold it. */
function idOf(text: string): string {
  return sha256(text).toString('hex').slice(0, 32);
}
