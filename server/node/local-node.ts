import pLimit from 'p-limit';
import type { ProviderConfig } from '../../web/engine/providers/index.ts';
import { type RunningNode, startNode } from './start-node.ts';

export type NodeConfig = Extract<ProviderConfig, { type: 'node' }>;

/** A loopback node that can be switched off and on again, at one address. */
export class LocalNode {
  readonly config: NodeConfig;
  readonly data: string;
  #listener: RunningNode | undefined;
  readonly #inTurn = pLimit(1);

  static async launch(name: string, data: string, port: number): Promise<LocalNode> {
    return new LocalNode(name, data, await startNode({ data, port }));
  }

  private constructor(name: string, data: string, listener: RunningNode) {
    this.config = { type: 'node', url: listener.url, token: listener.token, name };
    this.data = data;
    this.#listener = listener;
  }

  get running(): boolean {
    return this.#listener !== undefined;
  }

  start(): Promise<void> {
    const { url, token } = this.config;
    const port = Number(url.slice(url.lastIndexOf(':') + 1));
    return this.#inTurn(async () => {
      this.#listener ??= await startNode({ data: this.data, port, token });
    });
  }

  stop(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#listener?.close();
      this.#listener = undefined;
    });
  }
}
