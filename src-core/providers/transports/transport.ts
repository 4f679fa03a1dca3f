import type { AvailableModel } from '../../api/llm.ts';
import type { JsonObject } from '../../common/json.ts';

export interface Prompt {
  /** The system message. Contains no untrusted text. */
  instructions: string;
  /** The user message: JSON that contains all untrusted text. */
  data: string;
  /** The JSON schema of the reply. Servers may ignore it, so replies are always validated. */
  schema: JsonObject;
}

export interface Model extends AvailableModel {
  /** The context window, shared by the prompt and the reply. */
  contextTokens: number;
  replyTokens: number;
  /** The least thinking that the model accepts, when it cannot disable thinking. */
  thinkingLevel?: true | string;
}

/** Enough for the longest valid statement and its search terms. */
export const REPLY_TOKENS = 400;

/** The protocol of one provider. Methods reject with an error from `createLlmError`, or with the reason of `signal`. */
export interface Transport {
  /** The maximum number of concurrent requests. */
  concurrency: number;
  /** A hosted model's latency is nearly independent of the prompt's length. */
  isHosted: boolean;
  /** The default model comes first. */
  listModels(signal: AbortSignal): Promise<AvailableModel[]>;
  describeModel(name: string | undefined, signal: AbortSignal): Promise<Model>;
  /** Loads the model, sending no data. */
  warmUp?(model: Model, signal: AbortSignal): Promise<void>;
  complete(prompt: Prompt, model: Model, signal: AbortSignal): Promise<string>;
}

export const createChatMessages = ({ instructions, data }: Prompt): { role: string; content: string }[] => [
  { role: 'system', content: instructions },
  { role: 'user', content: data },
];
