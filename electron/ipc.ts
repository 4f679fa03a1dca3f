import { ipcMain } from 'electron';
import { z } from 'zod';
import { REQUEST_CHANNEL } from '../src-core/api/ipc-channels.ts';
import { REQUESTS, type Handlers, type Reply, type RequestName } from '../src-core/api/ipc-contract.ts';
import { getErrorMessage, WinnowError } from '../src-core/common/errors.ts';
import { log } from './log.ts';
import { PAGE_ORIGIN } from './window-security.ts';

/** The only IPC entry point. Validates the sender, the request's name and its input. */
export function serveRequests(handlers: Promise<Handlers>): void {
  ipcMain.handle(REQUEST_CHANNEL, async (event, name: unknown, input: unknown): Promise<Reply<unknown>> => {
    if (event.senderFrame?.origin !== PAGE_ORIGIN || event.senderFrame.parent) {
      return { error: `The sender must be the top frame of ${PAGE_ORIGIN}.` };
    }
    if (typeof name !== 'string' || !Object.hasOwn(REQUESTS, name)) return { error: 'There is no such request.' };
    const checked = REQUESTS[name as RequestName].input.safeParse(input);
    if (!checked.success) return { error: z.prettifyError(checked.error) };
    try {
      return { value: await (await handlers)[name as RequestName](checked.data as never) };
    } catch (error) {
      if (!(error instanceof WinnowError)) log.error(`The request ${name} failed: ${getErrorMessage(error)}`);
      return { error: getErrorMessage(error) };
    }
  });
}
