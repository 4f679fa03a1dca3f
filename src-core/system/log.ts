/** Logs an error that loses no result. `message` must not contain a result, an argument or a key. */
export const logWarning = (message: string): void => console.error(`winnow: ${message}`);
