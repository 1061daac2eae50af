/** Seconds after which a reply is overdue. */
export const SLOW_REPLY = 2;

export const after = (seconds: number, then: () => void) => setTimeout(then, seconds * 1000);
export const sleep = (seconds: number) => new Promise((wake) => after(seconds, () => wake(null)));
export const backoff = (tries: number) => Math.min(0.2 * 2 ** tries, 4) * (0.5 + Math.random() / 2);

/** Runs so many tasks at a time, in the order of the calls. */
export class Semaphore {
  #free;
  #waiting: ((value?: unknown) => void)[] = [];

  constructor(size: number) {
    this.#free = size;
  }

  async run(task: () => unknown) {
    if (this.#free-- <= 0) await new Promise((admit) => this.#waiting.push(admit));
    try {
      await task();
    } finally {
      this.#free++;
      this.#waiting.shift()?.();
    }
  }
}

/** Runs the tasks of one name one at a time, in the order of the calls. */
export class Queues {
  #last = new Map<string, Promise<unknown>>();

  run<T>(name: string, task: () => T | Promise<T>): Promise<T> {
    const result = Promise.resolve(this.#last.get(name)).then(task);
    const forget = () => this.#last.get(name) === done && this.#last.delete(name);
    const done: Promise<unknown> = result.then(forget, forget);
    this.#last.set(name, done);
    return result;
  }
}
