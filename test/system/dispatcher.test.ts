import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startJsonServer } from '../support/json-server.ts';
import { createTempDirectory } from '../support/paths.ts';

test('providers and the model download use the proxy, except for loopback and NO_PROXY', async () => {
  const server = await startJsonServer((_, response) => response.writeHead(200, { connection: 'close' }).end('{}'));
  const port = Number(new URL(server.url).port);
  let tunnelCount = 0;
  const proxy = createServer().on('connect', (_, socket) => {
    tunnelCount++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    vi.resetModules();
    proxy.close();
    await server.close();
  });
  vi.stubEnv('http_proxy', `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  vi.stubEnv('no_proxy', '');
  // The dispatcher module reads `http_proxy` once, so this test must not share it with other test files.
  vi.resetModules();
  const { downloadFile } = await import('../../src-core/embedding/download-file.ts');
  const { fetchJson } = await import('../../src-core/providers/transports/http.ts');

  const { signal } = new AbortController();
  const file = { name: 'model.json', bytes: 2, sha256: createHash('sha256').update('{}').digest('hex') };
  async function countTunnels(url: string) {
    tunnelCount = 0;
    await fetchJson({ title: 'Server', unreachableHint: '' }, url, signal);
    await downloadFile(url, createTempDirectory(), file, signal);
    return tunnelCount;
  }
  // The same test server, under an IPv4-mapped address that `isLoopback` does not match.
  const mappedUrl = `http://[::ffff:7f00:1]:${port}`;
  expect([await countTunnels(server.url), await countTunnels(mappedUrl)]).toEqual([0, 2]);
  vi.stubEnv('no_proxy', '*');
  expect(await countTunnels(mappedUrl)).toBe(0);
});
