// Reads the pooling mode and the prefixes from a model's Sentence Transformers configuration.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage, WinnowError } from '../common/errors.ts';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import { POOLING_FILE, PROMPTS_FILE } from './model-files.ts';

export type PoolingMode = 'mean' | 'cls' | 'max' | 'lasttoken';
export type TextRole = 'query' | 'passage';

export interface ModelConfig {
  poolingMode: PoolingMode;
  prefixes: Record<TextRole, string>;
}

/** A configuration names its mode either in `pooling_mode` or by a flag such as `pooling_mode_cls_token`. */
const POOLING_MODES = new Map<unknown, PoolingMode>([
  ['mean', 'mean'],
  ['mean_tokens', 'mean'],
  ['mean_sqrt_len_tokens', 'mean'],
  ['cls', 'cls'],
  ['cls_token', 'cls'],
  ['max', 'max'],
  ['max_tokens', 'max'],
  ['lasttoken', 'lasttoken'],
]);
const POOLING_FLAG_PREFIX = 'pooling_mode_';

/** Returns an empty object when the file does not exist. */
export function readJsonFile(directory: string, name: string): JsonObject {
  const path = join(directory, name);
  try {
    const value: unknown = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
    if (!isJsonObject(value)) throw new TypeError('expected a JSON object');
    return value;
  } catch (error) {
    throw new WinnowError('model-unreadable', `${name}: ${getErrorMessage(error)}`, { cause: error });
  }
}

function parsePoolingMode(config: JsonObject): PoolingMode {
  const flags = Object.keys(config)
    .filter((key) => key.startsWith(POOLING_FLAG_PREFIX) && config[key] === true)
    .map((key) => key.slice(POOLING_FLAG_PREFIX.length));
  const names = [config['pooling_mode'] ?? flags].flat();
  const mode = names.length <= 1 ? POOLING_MODES.get(names[0] ?? 'mean') : undefined;
  if (!mode) throw new WinnowError('model-unreadable', `the pooling mode ${JSON.stringify(names)} is not supported`);
  return mode;
}

/** Without a configuration, the model uses mean pooling and no prefixes. */
export function readModelConfig(directory: string): ModelConfig {
  const { prompts, default_prompt_name: defaultName } = readJsonFile(directory, PROMPTS_FILE);
  const findPrefix = (...names: unknown[]): string =>
    names
      .map((name) => isJsonObject(prompts) && typeof name === 'string' && prompts[name])
      .find((prefix): prefix is string => typeof prefix === 'string' && prefix !== '') ?? '';
  return {
    poolingMode: parsePoolingMode(readJsonFile(directory, POOLING_FILE)),
    prefixes: {
      query: findPrefix('query', defaultName),
      passage: findPrefix('document', 'passage', 'corpus', defaultName),
    },
  };
}
