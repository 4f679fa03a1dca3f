import type { LlmChoice } from '../../api/llm.ts';
import {
  resolveEndpoint,
  getKeyName,
  getStaticDestinations,
  assertDestinationsAgreed,
  type ProviderContext,
} from '../destinations.ts';
import type { Transport } from './transport.ts';

/** The only factory of transports, so that none is created for a host that the user has not agreed to. */
export async function openTransport(choice: LlmChoice, context: ProviderContext): Promise<Transport> {
  const endpoint = resolveEndpoint(choice, context.addresses);
  assertDestinationsAgreed(getStaticDestinations({ ...choice, endpoint }), context.agreedDestinations);
  const key = context.secrets[getKeyName({ ...choice, endpoint }) ?? '']?.trim();

  // Loaded on demand, since most engines never use an LLM. `resolveEndpoint` returns undefined only for Gemini CLI.
  switch (choice.provider) {
    case 'gemini-cli':
      return (await import('./gemini-cli.ts')).createGeminiTransport(context.environment);
    case 'ollama':
      return (await import('./ollama.ts')).createOllamaTransport(endpoint!);
    case 'deepseek':
      return (await import('./deepseek.ts')).createDeepSeekTransport(endpoint!, key);
    case 'vllm':
      return (await import('./openai-compatible.ts')).createOpenAiCompatibleTransport(endpoint!, key);
  }
}
