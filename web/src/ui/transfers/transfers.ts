import { Budget } from '../../engine/util/budget.ts';
import { Store } from '../state/store.ts';
import { isOver, type Transfer } from './transfer.ts';

const SAMPLE_MS = 330;

export interface ListedTransfer {
  transfer: Transfer;
  retry(): void;
  dismiss(): void;
}

/** The transfers of one drive, newest first. */
export class Transfers {
  readonly list = new Store<readonly ListedTransfer[]>([]);
  /** Uploads run one after another: side by side they would only share the same link. */
  readonly uploadTurns = new Budget(1);
  readonly #onSample: () => void;

  constructor(onSample: () => void) {
    this.#onSample = onSample;
  }

  get isBusy(): boolean {
    return this.list.get().some(({ transfer }) => !isOver(transfer.phase));
  }

  /** `create` is called again for each retry. */
  start(create: () => Transfer): void {
    const transfer = create();
    const dismiss = (): void => this.#keep((other) => other !== transfer);
    const retry = (): void => {
      dismiss();
      this.start(create);
    };
    this.list.set([{ transfer, retry, dismiss }, ...this.list.get()]);
    const unsubscribe = transfer.view.subscribe(this.#onSample);
    const timer = setInterval(() => transfer.phase !== 'queued' && transfer.sample(), SAMPLE_MS);
    void transfer.run().then(() => {
      clearInterval(timer);
      unsubscribe();
    });
  }

  readonly clearFinished = (): void => this.#keep(({ phase }) => !isOver(phase));

  cancelAll(): void {
    for (const { transfer } of this.list.get()) transfer.cancel();
  }

  #keep(isKept: (transfer: Transfer) => boolean): void {
    this.list.set(this.list.get().filter(({ transfer }) => isKept(transfer)));
  }
}
