import { Client, ProtocolError, ProtocolErrorCode, SdkErrorCode } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import manifest from '../../package.json' with { type: 'json' };
import { TEST_CLIENT_NAME } from '../api/clients.ts';
import { getErrorCode, getErrorMessage } from '../common/errors.ts';
import type { Invocation } from './invocation.ts';

const MAX_STDERR_LENGTH = 1500;

/** Error codes with which a server of revision 2026-07-28 rejects `initialize`. */
const INITIALIZE_REJECTION_CODES: number[] = [
  ProtocolErrorCode.UnsupportedProtocolVersion,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.InvalidParams,
];

type FailureKind = 'timeout' | 'closed' | 'rejected' | 'failed';

export type Listing =
  | { tools: { name: string; description?: string }[]; protocolVersion: string }
  | { failure: FailureKind; message: string; output: string };

/** Tries `initialize` first, since version negotiation spawns the server twice. */
export async function listTools(invocation: Invocation, timeoutMs: number): Promise<Listing> {
  const legacyListing = await requestTools(invocation, 'legacy', timeoutMs);
  return 'failure' in legacyListing && legacyListing.failure === 'rejected'
    ? requestTools(invocation, 'auto', timeoutMs)
    : legacyListing;
}

async function requestTools(
  { argv: [command = '', ...args], env, cwd }: Invocation,
  mode: 'legacy' | 'auto',
  timeout: number,
): Promise<Listing> {
  const transport = new StdioClientTransport({ command, args, env, cwd, stderr: 'pipe' });
  let output = '';
  transport.stderr?.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-MAX_STDERR_LENGTH)));
  const client = new Client({ name: TEST_CLIENT_NAME, version: manifest.version }, { versionNegotiation: { mode } });
  try {
    await client.connect(transport, { timeout });
    const { tools } = await client.listTools(undefined, { timeout });
    const protocolVersion = client.getNegotiatedProtocolVersion() ?? '';
    return { tools: tools.map(({ name, description }) => ({ name, description })), protocolVersion };
  } catch (error) {
    return { failure: classifyFailure(error), message: getErrorMessage(error), output: output.trim() };
  } finally {
    await client.close();
  }
}

function classifyFailure(error: unknown): FailureKind {
  if (error instanceof ProtocolError) return INITIALIZE_REJECTION_CODES.includes(error.code) ? 'rejected' : 'failed';
  if (getErrorCode(error) === SdkErrorCode.RequestTimeout) return 'timeout';
  return getErrorCode(error) === SdkErrorCode.ConnectionClosed ? 'closed' : 'failed';
}
