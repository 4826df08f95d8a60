import type { ReactNode } from 'react';
import { Store } from '../state/store.ts';

export interface Toast {
  text: string;
  /** Makes it an alert, which stays until it is dismissed. */
  error?: unknown;
  /** Keeps it in sight until the next one. */
  isBusy?: boolean;
  undo?(): void;
}

/** What lies over the page: dialogs, and one line on what has just happened. */
export class Overlays {
  readonly dialogs = new Store<readonly { id: string; content: ReactNode }[]>([]);
  readonly toast = new Store<Toast | undefined>(undefined);

  /** Shows a dialog, which may be a lazy component, until it calls `close`. */
  show(render: (close: () => void) => ReactNode): void {
    void this.ask((answer) => render(() => answer(undefined)));
  }

  ask<Answer>(render: (answer: (given: Answer) => void) => ReactNode): Promise<Answer> {
    return new Promise((resolve) => {
      const id = crypto.randomUUID();
      const content = render((given) => {
        this.dialogs.set(this.dialogs.get().filter((dialog) => dialog.id !== id));
        resolve(given);
      });
      this.dialogs.set([...this.dialogs.get(), { id, content }]);
    });
  }
}
