import { Validator, type Schema } from '@cfworker/json-schema';
import type { ToolCall } from '../api/call.ts';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import { validateValue, toArray } from './reply-validation.ts';

const MAX_ARGUMENT_COUNT = 4;
export const MAX_ARRAY_ITEMS = 5;

/** Matches the names of pagination, formatting, credential and address parameters, which do not narrow a call. */
const NON_NARROWING_NAME_PATTERN =
  /\b(cursor|page|offset|skip|limit|max|top|count|format|fields|token|secret|password|ur[il]|intent)\b/;
const splitParameterName = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();

/** Returns the optional parameters that the caller omitted and the LLM may set, or undefined if there are none. */
export function findNarrowableParameters({
  tool,
  arguments: callArguments,
}: ToolCall): Record<string, JsonObject> | undefined {
  const { properties, required } = tool.inputSchema ?? {};
  if (!tool.readOnly || !isJsonObject(properties)) return undefined;
  const narrowable = Object.entries(properties).filter(
    (entry): entry is [string, JsonObject] =>
      isJsonObject(entry[1]) &&
      entry[1]['type'] !== 'object' &&
      !Object.hasOwn(callArguments, entry[0]) &&
      !toArray(required).includes(entry[0]) &&
      !NON_NARROWING_NAME_PATTERN.test(splitParameterName(entry[0])),
  );
  return narrowable.length > 0 ? Object.fromEntries(narrowable) : undefined;
}

/** Returns the `proposed` arguments that are narrowable, safe to quote, and valid against the tool's schema. */
export function validateNarrowing(proposed: unknown, call: ToolCall, question: string): JsonObject | undefined {
  if (!isJsonObject(proposed)) return undefined;
  const added: JsonObject = {};
  for (const [name, schema] of Object.entries(findNarrowableParameters(call) ?? {})) {
    const value = proposed[name];
    const items = [value].flat();
    const sources = [question, ...toArray(schema['enum']).map(String)];
    const isQuotable =
      items.length > 0 &&
      items.length <= MAX_ARRAY_ITEMS &&
      items.every((item) => validateValue(item, sources) === String(item));
    if (!isQuotable || value === schema['default'] || Object.keys(added).length === MAX_ARGUMENT_COUNT) continue;
    if (isValidAgainstSchema({ ...call.arguments, ...added, [name]: value }, call.tool.inputSchema ?? {}))
      added[name] = value;
  }
  return Object.keys(added).length > 0 ? added : undefined;
}

function isValidAgainstSchema(value: JsonObject, schema: JsonObject): boolean {
  try {
    return new Validator(schema as Schema).is(value);
  } catch {
    // If `schema` is malformed, `value` cannot be validated.
    return false;
  }
}
