// The operations of the Provider screen. `inspectProvider` never rejects; the others reject with a `WinnowError`.
import { PROVIDER_CARDS, type LlmChoice, type ProviderStatus } from '../api/llm.ts';
import type { JsonObject } from '../common/json.ts';
import { runUntilDeadline } from './connection.ts';
import {
  resolveEndpoint,
  getKeyName,
  getStaticDestinations,
  assertDestinationsAgreed,
  type ProviderContext,
} from './destinations.ts';
import { formatLlmError, isLlmError } from './llm-errors.ts';
import { openTransport } from './transports/open-transport.ts';

export {
  getDefaultAddresses,
  createHeadlessContext,
  type ProviderAddresses,
  type ProviderContext,
} from './destinations.ts';
export { pullOllamaModel } from './ollama-pull.ts';
export { runProviderTrial } from './trial.ts';

const INSPECT_TIMEOUT_MS = 8000;

/** Detects the provider and lists its models. A remote host is contacted only after the user has consented. */
export async function inspectProvider(choice: LlmChoice, context: ProviderContext): Promise<ProviderStatus> {
  if (choice.provider !== 'vllm' || choice.endpoint !== undefined) return inspectChoice(choice, context);
  const [first, ...others] = context.addresses.vllm;
  const inspectEndpoint = (endpoint: string): Promise<ProviderStatus> =>
    inspectChoice({ ...choice, endpoint }, context);
  const statuses = await Promise.all([inspectEndpoint(first), ...others.map(inspectEndpoint)]);
  const findByState = (...states: ProviderStatus['state'][]): ProviderStatus | undefined =>
    statuses.find(({ state }) => states.includes(state));
  const message = 'No server was found on the usual ports. Start one, or enter its address.';
  return (
    findByState('ready') ??
    findByState('needs-model', 'needs-key', 'not-agreed') ?? { ...statuses[0], state: 'not-found', message }
  );
}

/** True when `configured`, with its defaults resolved, names the provider, endpoint and model of `resolved`. */
export async function isSameChoice(
  configured: LlmChoice,
  resolved: LlmChoice,
  context: ProviderContext,
): Promise<boolean> {
  if (configured.provider !== resolved.provider) return false;
  const { choice } = await inspectChoice(configured, context);
  return choice.endpoint === resolved.endpoint && choice.model === resolved.model;
}

async function inspectChoice(requested: LlmChoice, context: ProviderContext): Promise<ProviderStatus> {
  const status: ProviderStatus = { choice: requested, state: 'ready', message: '', models: [], destinations: [] };
  try {
    const endpoint = resolveEndpoint(requested, context.addresses);
    const { title, takesEndpoint } = PROVIDER_CARDS[requested.provider];
    const choice = { ...requested, endpoint };
    if (takesEndpoint) status.choice = choice;
    status.keyName = getKeyName(choice);
    status.destinations = getStaticDestinations(choice);

    await runUntilDeadline(Date.now() + INSPECT_TIMEOUT_MS, new AbortController().signal, async ({ signal }) => {
      // Locating a command uses no network, and listing a local server's models does not involve the chosen model.
      const agreedDestinations = endpoint === undefined ? status.destinations : context.agreedDestinations;
      const transport = await openTransport({ ...choice, model: undefined }, { ...context, agreedDestinations });
      status.models = await transport.listModels(signal);
      const model = await transport.describeModel(choice.model, signal);
      status.choice = { ...status.choice, model: model.name };
      if (model.destination) status.destinations = [...new Set([...status.destinations, model.destination])];
    });
    assertDestinationsAgreed(status.destinations, context.agreedDestinations);
    const count = `${status.models.length} ${status.models.length === 1 ? 'model' : 'models'}`;
    return {
      ...status,
      message: endpoint ? `Found at ${new URL(endpoint).host}, with ${count}.` : `${title} is installed.`,
    };
  } catch (error) {
    return { ...status, ...classifyError(error) };
  }
}

function classifyError(error: unknown): Pick<ProviderStatus, 'state' | 'message'> {
  const message = formatLlmError(error);
  if (isLlmError(error, 'timeout'))
    return { state: 'failing', message: 'The server does not answer. Check its address.' };
  if (isLlmError(error, 'unavailable')) return { state: 'not-found', message };
  if (isLlmError(error, 'not-agreed')) return { state: 'not-agreed', message };
  if (isLlmError(error, 'key')) return { state: 'needs-key', message };
  return { state: isLlmError(error, 'model') ? 'needs-model' : 'failing', message };
}

/**
 * Returns the `updateSettings` patch that selects `choice`, or the built-in provider for undefined. Throws if a
 * destination is not agreed, because `wrap` treats a provider in `config.json` as the user's consent.
 */
export function createChoicePatch(choice: LlmChoice | undefined, context: ProviderContext): JsonObject {
  const { addresses, agreedDestinations } = context;
  if (choice)
    assertDestinationsAgreed(
      getStaticDestinations({ ...choice, endpoint: resolveEndpoint(choice, addresses) }),
      agreedDestinations,
    );
  return {
    llmProvider: choice?.provider ?? 'embedded',
    llmConfig: { model: choice?.model ?? null, endpoint: choice?.endpoint ?? null, agreedDestinations },
  };
}
