// Resolves the endpoint of a provider choice, the remote hosts that need consent, and the API key for that endpoint.
import type { LlmChoice, LlmSecrets } from '../api/llm.ts';
import { isLoopback } from '../system/network-address.ts';
import { createLlmError } from './llm-errors.ts';

const DEEPSEEK_HOST = 'api.deepseek.com';
const GEMINI_HOST = 'googleapis.com';
const OLLAMA_CLOUD_HOST = 'ollama.com';
const OLLAMA_PORT = 11434;

/** The default endpoints, used when a choice has no `endpoint`. */
export interface ProviderAddresses {
  ollama: string;
  /** Setup probes every address; a call uses the first. */
  vllm: [string, ...string[]];
  deepseek: string;
}

/** The configuration that a provider reads from the machine and the user. */
export interface ProviderContext {
  addresses: ProviderAddresses;
  /** Used to locate and run commands. */
  environment: NodeJS.ProcessEnv;
  secrets: LlmSecrets;
  agreedDestinations: string[];
}

export function getDefaultAddresses(environment: NodeJS.ProcessEnv): ProviderAddresses {
  return {
    ollama: parseOllamaHost(environment['OLLAMA_HOST']),
    // vLLM, LM Studio, and llama.cpp's present and former ports.
    vllm: ['http://127.0.0.1:8000', 'http://127.0.0.1:1234', 'http://127.0.0.1:9931', 'http://127.0.0.1:8080'],
    deepseek: `https://${DEEPSEEK_HOST}`,
  };
}

/** Parses `OLLAMA_HOST` as Ollama does: `OLLAMA_PORT` is the default port only when the value has no scheme. */
function parseOllamaHost(variable = ''): string {
  const value = variable.trim().replace(/^["']|["']$/g, '');
  if (value.includes('://')) return value;
  const [authority = '', ...path] = value.split('/');
  const isBareIpv6 = /^[^[]*:.*:/.test(authority);
  const [, host, port] = /^(.*?)(?::(\d+))?$/.exec(isBareIpv6 ? `[${authority}]` : authority) ?? [];
  return [`http://${host || '127.0.0.1'}:${port ?? OLLAMA_PORT}`, ...path].join('/');
}

function parseEndpoint(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw createLlmError('settings', "The LLM server's address must start with http:// or https://.");
  }
  if (url.username || url.password || url.search) {
    throw createLlmError(
      'settings',
      "The LLM server's address cannot hold a password or a query. Give its API key instead.",
    );
  }
  // Wildcard addresses are valid for listening, but not every OS can connect to them.
  if (url.hostname === '0.0.0.0') url.hostname = '127.0.0.1';
  if (url.hostname === '[::]') url.hostname = '[::1]';
  return url;
}

/** Returns the endpoint without a trailing slash, or undefined for Gemini CLI. */
export function resolveEndpoint({ provider, endpoint }: LlmChoice, addresses: ProviderAddresses): string | undefined {
  if (provider === 'gemini-cli') return undefined;
  const url = parseEndpoint(endpoint ?? (provider === 'vllm' ? addresses.vllm[0] : addresses[provider]));
  // All providers share one endpoint setting, so a value left by another provider must not receive this key.
  if (provider === 'deepseek' && url.origin !== `https://${DEEPSEEK_HOST}` && !isLoopback(url)) {
    throw createLlmError(
      'settings',
      `A DeepSeek key goes only to DeepSeek, not to ${url.host}. Remove llmConfig.endpoint.`,
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** Returns the host of a remotely executed Ollama model, identified by a cloud tag or by `remoteHost`. */
export function findCloudDestination(model: string, remoteHost?: string): string | undefined {
  if (remoteHost) return URL.canParse(remoteHost) ? new URL(remoteHost).host : remoteHost;
  return /[:-]cloud$/i.test(model.trim()) ? OLLAMA_CLOUD_HOST : undefined;
}

/** Returns the remote hosts that follow from the choice alone, without contacting a server. */
export function getStaticDestinations({ provider, model, endpoint }: LlmChoice): string[] {
  if (provider === 'gemini-cli') return [GEMINI_HOST];
  if (provider === 'deepseek') return [DEEPSEEK_HOST];
  const url = endpoint === undefined ? undefined : parseEndpoint(endpoint);
  const server = url && !isLoopback(url) ? url.host : undefined;
  // Ollama serves its cloud models through its OpenAI-compatible API too.
  const cloud = model === undefined ? undefined : findCloudDestination(model);
  return [...new Set([server, cloud])].filter((host) => host !== undefined);
}

export function assertDestinationsAgreed(destinations: (string | undefined)[], agreed: string[]): void {
  const host = destinations.find((destination) => destination !== undefined && !agreed.includes(destination));
  if (host === undefined) return;
  const advice = 'Agree on the Provider screen, or add that host to llmConfig.agreedDestinations.';
  throw createLlmError('not-agreed', `This choice sends data to ${host}, and you have not agreed to that. ${advice}`);
}

/** The key name of an OpenAI-compatible server contains its origin, so the key is never sent to another address. */
export function getKeyName({ provider, endpoint }: LlmChoice): string | undefined {
  if (provider === 'deepseek') return 'deepseek';
  return provider === 'vllm' && endpoint !== undefined ? `vllm ${parseEndpoint(endpoint).origin}` : undefined;
}

/**
 * Adapts `context` to a process without a window: keys come from environment variables, and a destination in
 * `config.json` counts as agreed, because the app writes one there only after the user consents.
 */
export function createHeadlessContext(choice: LlmChoice, context: ProviderContext): ProviderContext {
  try {
    const keyName = getKeyName({ ...choice, endpoint: resolveEndpoint(choice, context.addresses) });
    const key = context.environment[choice.provider === 'deepseek' ? 'DEEPSEEK_API_KEY' : 'WINNOW_LLM_API_KEY'];
    return {
      ...context,
      secrets: { ...context.secrets, ...(keyName && key && { [keyName]: key }) },
      agreedDestinations: [...context.agreedDestinations, ...getStaticDestinations(choice)],
    };
  } catch {
    // The endpoint is invalid; every call reports that error.
    return context;
  }
}
