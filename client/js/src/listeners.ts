export class Listeners<T> {
  #all = new Set<(value: T) => void>();

  add(listener: (value: T) => void): () => void {
    this.#all.add(listener);
    return () => void this.#all.delete(listener);
  }

  next(): Promise<T> {
    return new Promise((resolve) => {
      const stop = this.add((value) => {
        stop();
        resolve(value);
      });
    });
  }

  call(value: T) {
    for (const listener of [...this.#all]) {
      try {
        listener(value);
      } catch (error) {
        // Reported like any uncaught error, but only once the others have been told.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
