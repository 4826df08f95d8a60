/** Tells its listeners of each event at once, in the order that they began to listen. */
export class Emitter<Event> {
  readonly #listeners = new Set<(event: Event) => void>();

  /** Gives a function that stops the listening. */
  listen(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emit(event: Event): void {
    for (const listener of this.#listeners) listener(event);
  }
}
