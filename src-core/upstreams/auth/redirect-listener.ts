import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getErrorMessage, WinnowError } from '../../common/errors.ts';
import { isLoopback, parseAddress } from '../../system/network-address.ts';

export interface RedirectListener {
  redirectUrl: string;
  state: string;
  /** The query parameters of the first redirect with a matching `state`. */
  callbackParams: Promise<URLSearchParams>;
  /** Sends `resultMessage` to the waiting browser tab, and stops listening. */
  close(resultMessage: string): void;
}

/** Listens on loopback for the OAuth redirect, at `registeredUrl` or on an ephemeral port. */
export async function listenForRedirect(registeredUrl?: string): Promise<RedirectListener> {
  const url = parseAddress(registeredUrl ?? 'http://127.0.0.1:0/callback');
  if (url.protocol !== 'http:' || !isLoopback(url)) {
    throw new WinnowError('bad-url', 'The redirect address must start with http://127.0.0.1 or http://localhost.');
  }
  const state = randomUUID();
  const server = createServer();
  let sendResult: ((resultMessage: string) => void) | undefined;

  const callbackParams = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      const isExpected = !sendResult && query.get('state') === state;
      response.writeHead(isExpected ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
      if (isExpected) {
        sendResult = (resultMessage) => response.end(resultMessage, () => server.closeAllConnections());
        resolve(query);
      } else {
        response.end('This is not the sign-in that Winnow is waiting for.');
      }
    });
  });

  const host = url.hostname === 'localhost' ? '127.0.0.1' : url.hostname.replace('[::1]', '::1');
  try {
    await once(server.listen(Number(url.port || 80), host), 'listening');
  } catch (error) {
    const message = `Winnow cannot wait for the browser at ${url.host} (${getErrorMessage(error)}). Is another sign-in open?`;
    throw new WinnowError('sign-in-failed', message);
  }
  url.port = String((server.address() as AddressInfo).port);

  return {
    redirectUrl: registeredUrl ?? url.href,
    state,
    callbackParams,
    close(resultMessage) {
      server.close();
      if (sendResult) sendResult(resultMessage);
      else server.closeAllConnections();
    },
  };
}
