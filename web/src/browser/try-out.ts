import type { ProviderConfig } from '../engine/index.ts';

export interface TryOutState {
  providers: ProviderConfig[];
  running: boolean[];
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

  async #ask(path: string, request: RequestInit): Promise<TryOutState> {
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
