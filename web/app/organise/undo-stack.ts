import { Store } from '../state/store.ts';

const MOST_STEPS = 50;

interface Step {
  /** What was done, as its message said. */
  text: string;
  undo(): void;
}

/** This tab's changes that can be taken back, the latest last. */
export class UndoStack {
  readonly steps = new Store<readonly Step[]>([]);
  /** True while a step is starting its undoing, which is no new step. */
  isUndoing = false;

  push(step: Step): void {
    this.steps.set([...this.steps.get(), step].slice(-MOST_STEPS));
  }

  /** After a change that cannot be undone, Undo must not take back an older one in its place. */
  clear(): void {
    this.steps.set([]);
  }

  undoLast(): void {
    const step = this.steps.get().at(-1);
    this.steps.set(this.steps.get().slice(0, -1));
    this.isUndoing = true;
    try {
      step?.undo();
    } finally {
      this.isUndoing = false;
    }
  }
}
