import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { writeFileSync } from 'atomically';
import { WinnowError } from '../common/errors.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE, PRIVATE_DIRECTORY_MODE } from '../system/home.ts';
import { getAddressFilePath, readAddress, getRunDirectory, type HubAddress } from './address.ts';

/** macOS allows 104 bytes and Linux 108. A longer path is silently truncated. */
const MAX_SOCKET_PATH_BYTES = 100;
const IS_WINDOWS = process.platform === 'win32';

/** Listens on a socket that only this user can access, and writes the address file. Returns a stop function. */
export async function listenOnPrivateSocket(
  home: string,
  onConnection: (socket: Socket, address: HubAddress) => void,
): Promise<() => void> {
  if (await isListening(readAddress(home)?.path)) {
    throw new WinnowError('already-running', `Another Winnow app is already using ${home}. Quit it first.`);
  }
  chmodSync(ensurePrivateDirectory(getRunDirectory(home)), PRIVATE_DIRECTORY_MODE);
  const address = { path: allocateSocketPath(home), bridgeKey: randomUUID(), hubKey: randomUUID() };
  const server = createServer((socket) => onConnection(socket, address)).listen(address.path);
  await once(server, 'listening');
  if (!IS_WINDOWS) chmodSync(address.path, PRIVATE_FILE_MODE);
  writeFileSync(getAddressFilePath(home), JSON.stringify(address), { mode: PRIVATE_FILE_MODE, fsync: false });

  return () => {
    server.close();
    rmSync(getAddressFilePath(home), { force: true });
    if (!IS_WINDOWS) rmSync(dirname(address.path), { recursive: true, force: true });
  };
}

function allocateSocketPath(home: string): string {
  if (IS_WINDOWS) return `\\\\.\\pipe\\winnow-${randomUUID()}`;
  const path = join(getRunDirectory(home), 'engine.sock');
  // The path from `tmpdir()` may be as long as `home`.
  if (Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES) return join(mkdtempSync('/tmp/winnow-'), 'engine.sock');
  rmSync(path, { force: true });
  return path;
}

async function isListening(path: string | undefined): Promise<boolean> {
  if (path === undefined) return false;
  const socket = connect({ path });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
