import type { ProviderConfig } from '../engine/providers/index.ts';

export interface TryOutState {
  providers: ProviderConfig[];
  running: boolean[];
}

/** In 10^6 bits a second. Null is unlimited. */
interface Rates {
  upMbit: number | null;
  downMbit: number | null;
}

/** An emulated link: rates that all providers share, and a lane for each node, in order. */
export interface LinkShape extends Rates {
  providers: (Rates & { roundTripMs: number })[];
}

/** What a node holds for all its tenants: its packs as they were put, and on its disk. */
export interface NodeSpace {
  name: string;
  packs: { receivedBytes: number; physicalBytes: number };
}

/** The server is there, but not for this link. */
export class SecretRefusedError extends Error {
  override name = 'SecretRefusedError';
}

/** The server behind "strew up", which runs the storage nodes on this computer. */
export class TryOutServer {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  state(): Promise<TryOutState> {
    return this.#ask('api/try-out', { method: 'GET' });
  }

  switchNode(index: number, running: boolean): Promise<TryOutState> {
    return this.#ask(`api/try-out/nodes/${index}`, {
      method: 'PUT',
      body: JSON.stringify({ running }),
    });
  }

  /** Gives the nodes' addresses behind the emulated link. Their usual ones are never slowed. */
  readonly shapeLink = async (shape: LinkShape): Promise<ProviderConfig[]> => {
    const request = { method: 'PUT', body: JSON.stringify(shape) };
    return (await this.#ask<Pick<TryOutState, 'providers'>>('api/try-out/link', request)).providers;
  };

  readonly measureSpace = async (): Promise<NodeSpace[]> =>
    (await this.#ask<{ nodes: NodeSpace[] }>('api/try-out/space', { method: 'GET' })).nodes;

  async #ask<Reply = TryOutState>(path: string, request: RequestInit): Promise<Reply> {
    // A mangled link may hold characters that no header can; a real secret is left as it is.
    const authorization = `Bearer ${encodeURI(this.#secret)}`;
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(path, { ...request, headers }).catch((cause) => {
      throw new Error('Strew is not running on this computer any more. Start it again.', { cause });
    });
    const body = await response.json().catch(() => undefined);
    if (response.ok && body) return body;
    if (response.status === 401) throw new SecretRefusedError(body?.message);
    throw new Error(body?.message ?? 'No try-out server answers at this address.');
  }
}
