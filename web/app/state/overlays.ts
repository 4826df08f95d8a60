import type { ReactNode } from 'react';
import { createContext } from 'react';
import { useProvided } from './context.ts';
import { Store } from './store.ts';

export interface Toast {
  text: string;
  /** Makes it an alert, which stays until it is dismissed. */
  error?: unknown;
  /** Keeps it in sight until the next one. */
  cancel?: (() => void) | undefined;
  progress?: { done: number; total: number; perSecond: number | undefined };
  undo?: (() => void) | undefined;
}

/** What lies over the page: dialogs, menus, and one line on what has just happened. */
export class Overlays {
  readonly dialogs = new Store<readonly { id: string; content: ReactNode }[]>([]);
  readonly toast = new Store<Toast | undefined>(undefined);

  /** Shows a dialog, which may be a lazy component, until it calls `close` or Back is pressed. */
  show(render: (close: () => void) => ReactNode): void {
    const leaving = new AbortController();
    const leave = (): void => leaving.abort();
    addEventListener('popstate', leave, { signal: leaving.signal });
    void this.ask((answer) => render(() => answer(undefined)), leaving.signal).then(leave);
  }

  /** Undefined when there is no answer, as when `signal` takes the question back. */
  ask<Answer>(
    render: (answer: (given: Answer | undefined) => void) => ReactNode,
    signal?: AbortSignal,
  ): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const id = crypto.randomUUID();
      const answer = (given: Answer | undefined): void => {
        this.dialogs.set(this.dialogs.get().filter((dialog) => dialog.id !== id));
        resolve(given);
      };
      this.dialogs.set([...this.dialogs.get(), { id, content: render(answer) }]);
      signal?.addEventListener('abort', () => answer(undefined));
    });
  }
}

export const OverlaysContext = createContext<Overlays | undefined>(undefined);
export const useOverlays = (): Overlays => useProvided(OverlaysContext);
