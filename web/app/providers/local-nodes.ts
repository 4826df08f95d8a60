import { createContext, use } from 'react';
import { describeProvider } from '../../engine/index.ts';
import type { TryOutServer, TryOutState } from '../../platform/try-out.ts';
import { Store } from '../state/store.ts';

/** The try-out's storage nodes, in the order of the vault's providers. */
export class LocalNodes {
  readonly labels: string[];
  readonly running: Store<readonly boolean[]>;
  readonly shapeLink: TryOutServer['shapeLink'];
  readonly measureSpace: TryOutServer['measureSpace'];
  readonly #server: TryOutServer;
  /** One request at a time, so that a late answer cannot undo a newer switch. */
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(server: TryOutServer, { providers, running }: TryOutState) {
    this.#server = server;
    this.shapeLink = server.shapeLink;
    this.measureSpace = server.measureSpace;
    this.labels = providers.map(describeProvider);
    this.running = new Store<readonly boolean[]>(running);
  }

  /** Another tab may have switched some. If the server is gone, its nodes show as unreachable. */
  async refresh(): Promise<void> {
    await this.#inTurn(() => this.#server.state()).catch(() => {});
  }

  /** The switch moves at once, and moves back if the node cannot follow. */
  async switch(index: number, isOn: boolean): Promise<void> {
    this.running.set(this.running.get().with(index, isOn));
    try {
      await this.#inTurn(() => this.#server.switchNode(index, isOn));
    } catch (error) {
      this.running.set(this.running.get().with(index, !isOn));
      throw error;
    }
  }

  async #inTurn(ask: () => Promise<TryOutState>): Promise<void> {
    this.#waiting += 1;
    const answer = this.#queue.then(ask).finally(() => {
      this.#waiting -= 1;
    });
    this.#queue = answer.catch(() => {});
    const { running } = await answer;
    if (this.#waiting === 0) this.running.set(running);
  }
}

export const LocalNodesContext = createContext<LocalNodes | undefined>(undefined);
/** Undefined unless the try-out's vault is open. */
export const useLocalNodes = (): LocalNodes | undefined => use(LocalNodesContext);
