import type { Input } from '../src-core/api/ipc-contract.ts';

type TaskName = Input<'cancel'>;

/** Cancellable tasks. Starting a task cancels the running task of the same name. */
export class TaskRegistry {
  readonly #controllers = new Map<TaskName, AbortController>();

  /** Returns null when cancelled. */
  async run<Result>(name: TaskName, task: (signal: AbortSignal) => Promise<Result>): Promise<Result | null> {
    this.cancel(name);
    const controller = new AbortController();
    this.#controllers.set(name, controller);
    try {
      return await task(controller.signal);
    } catch (error) {
      if (controller.signal.aborted) return null;
      throw error;
    }
  }

  cancel(name: TaskName): void {
    this.#controllers.get(name)?.abort();
  }

  cancelAll(): void {
    for (const controller of this.#controllers.values()) controller.abort();
  }
}
