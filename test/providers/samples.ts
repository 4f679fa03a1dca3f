import { onTestFinished } from 'vitest';
import type { ToolCall } from '../../src-core/api/call.ts';
import { DEFAULT_SETTINGS, type LlmConfig, type ProviderName } from '../../src-core/api/settings.ts';
import type { ResultSummary } from '../../src-core/engine/search/model-interfaces.ts';
import { createLlmService, type LlmServiceOptions } from '../../src-core/providers/llm-service.ts';
import type { ProviderAddresses, ProviderContext } from '../../src-core/providers/setup.ts';

export const QUESTION = 'messages from my team about security on our Linux servers';

export const CALL: ToolCall = {
  server: 'chat',
  tool: {
    name: 'read_messages',
    readOnly: true,
    inputSchema: {
      type: 'object',
      properties: {
        channel: { type: 'string' },
        search: { type: 'string' },
        state: { type: 'string', enum: ['open', 'closed', 'all'], default: 'all' },
        since: { type: 'string', format: 'date' },
        labels: { type: 'array', items: { type: 'string' } },
        perPage: { type: 'integer' },
      },
      required: ['channel'],
    },
  },
  arguments: { channel: 'ops' },
  serverCanWrite: false,
};
export const CALL_WITH_INTENT = { ...CALL, intent: QUESTION };

export const SUMMARY: ResultSummary = {
  format: 'json',
  headings: [],
  tables: [
    {
      name: 'result',
      rowCount: 400,
      columns: [
        { name: 'user.name', type: 'text', samples: ['ana', 'bo'] },
        { name: 'status', type: 'text', samples: ['in review'] },
        { name: 'sent', type: 'date', samples: ['2024-05-01'] },
        { name: 'text', type: 'text', samples: ['Lunch is at noon'] },
      ],
    },
    { name: 'members', rowCount: 3, columns: [{ name: 'name', type: 'text', samples: ['ana'] }] },
  ],
};

export const CANDIDATES = [
  { id: 3, text: 'I patched sshd on the Debian hosts.' },
  { id: 8, text: 'Lunch is at noon.' },
];

export const createCandidates = (count: number) =>
  Array.from({ length: count }, (_, id) => ({
    id,
    text: `${id} 2024-05-01T10:00:${id} worker finished a job. `.repeat(8),
  }));

/** Invalid URLs, so that a test without an explicit endpoint cannot contact any server. */
const INVALID_ADDRESSES: ProviderAddresses = { ollama: 'none', vllm: ['none'], deepseek: 'none' };

export const createContext = (overrides: Partial<ProviderContext> = {}): ProviderContext => ({
  addresses: INVALID_ADDRESSES,
  environment: { PATH: '/nowhere' },
  secrets: {},
  agreedDestinations: [],
  ...overrides,
});
export const createAddresses = (overrides: Partial<ProviderAddresses>) => ({ ...INVALID_ADDRESSES, ...overrides });

/** The returned `settings` object is mutable. The default timeout is long enough never to expire. */
export function createTestService(
  llmProvider: ProviderName,
  config: Partial<LlmConfig>,
  options?: Partial<LlmServiceOptions>,
) {
  const llmConfig = { ...DEFAULT_SETTINGS.llmConfig, timeoutMs: 100_000, ...config };
  const settings = { ...DEFAULT_SETTINGS, llmProvider, llmConfig };
  const { environment } = createContext();
  const service = createLlmService({
    getSettings: () => settings,
    addresses: INVALID_ADDRESSES,
    environment,
    ...options,
  });
  onTestFinished(() => service.close());

  async function runCall<T>(
    request: (reranker: ReturnType<ReturnType<typeof startCall>['createReranker']>) => Promise<T>,
  ) {
    const call = startCall();
    const answer = await request(call.createReranker(Date.now()));
    call.close();
    return { answer, failure: call.failure };
  }
  const startCall = (call = CALL, mayNarrow = false) => service.startCall(call, mayNarrow)!;
  return {
    service,
    settings,
    startCall,
    suggestTerms: () => runCall((reranker) => reranker.suggestTerms(QUESTION, () => SUMMARY)),
    writeStatement: () => runCall((reranker) => reranker.writeStatement(QUESTION, SUMMARY)),
    choose: (candidates = CANDIDATES) => runCall((reranker) => reranker.selectCandidates(QUESTION, candidates)),
  };
}
