// Edits one serialized tool definition. Values other than `description` and `inputSchema` keep their bytes.
import type { DefinitionMode } from '../../api/settings.ts';
import { INTENT_PARAMETER } from '../../api/tool-definitions.ts';
import { isJsonObject, toObject, type JsonObject } from '../../common/json.ts';
import { findRawValue, setMember } from '../../jsonrpc/json-edits.ts';
import { tryStringify } from '../../jsonrpc/messages.ts';
import { removeIndentation, summarizeDescription } from './descriptions.ts';
import { replaceMembers, type Changes, type RawDefinition } from './raw-definitions.ts';
import { abbreviateSchema, compactSchema } from './schemas.ts';

/** Matches a number that `JSON.parse` may round. */
const LONG_NUMBER_PATTERN = /[\d.]{17}|\d{16}|\de[+-]?\d{3}/i;

/** Levels of properties in a `brief` schema. A modifying tool shows its full definition before it runs. */
const MAX_BRIEF_DEPTH = { modifying: 1, reading: 3 };

interface EditOptions {
  mode: DefinitionMode;
  canModify: boolean;
  gainsIntent: boolean;
  losesOutputSchema?: boolean;
}

export interface EditedDefinition {
  text: string;
  /** The compact definition, for the model. Set only when `text` omits part of it. */
  fullText?: string;
}

/** Serializes the members of `definition` that a client shows its model. */
export function formatModelDefinition({ name, description, inputSchema }: JsonObject): string {
  return tryStringify({ name, description, inputSchema }) ?? '';
}

/** Shortens the definition, and adds `intent` if the tool gains it. `definition` is the parsed `raw`. */
export function editDefinition(raw: RawDefinition, definition: JsonObject, options: EditOptions): EditedDefinition {
  const { changes, fullText } = computeChanges(raw, definition, options);
  if (options.losesOutputSchema && raw.members.has('outputSchema')) changes.set('outputSchema', undefined);
  return { text: replaceMembers(raw, changes), fullText };
}

function computeChanges(
  { text, members }: RawDefinition,
  definition: JsonObject,
  { mode, canModify, gainsIntent }: EditOptions,
): { changes: Changes; fullText?: string } {
  const keepText = (): { changes: Changes } => ({
    changes: new Map(gainsIntent ? [['inputSchema', addIntentToText(members.get('inputSchema')!)]] : []),
  });
  if (mode === 'full') return keepText();
  try {
    const original = LONG_NUMBER_PATTERN.test(text) ? parseWithExactNumbers(text) : definition;
    const compact = mapDefinition(original, removeIndentation, compactSchema);
    if (mode === 'compact') return { changes: serializeChanges(original, compact, gainsIntent) };
    const maxDepth = canModify ? MAX_BRIEF_DEPTH.modifying : MAX_BRIEF_DEPTH.reading;
    const brief = mapDefinition(compact, summarizeDescription, (schema) => abbreviateSchema(schema, maxDepth));
    const fullText = formatModelDefinition(compact);
    return {
      changes: serializeChanges(original, brief, gainsIntent),
      fullText: fullText === formatModelDefinition(brief) ? undefined : fullText,
    };
  } catch (error) {
    // `JSON.parse` accepts nesting that exceeds the call stack.
    if (error instanceof RangeError) return keepText();
    throw error;
  }
}

function addIntentToText(schemaText: string): string {
  return findRawValue(schemaText, ['properties'])?.startsWith('{')
    ? setMember(schemaText, ['properties'], 'intent', JSON.stringify(INTENT_PARAMETER))
    : setMember(schemaText, [], 'properties', JSON.stringify({ intent: INTENT_PARAMETER }));
}

function parseWithExactNumbers(text: string): JsonObject {
  const reviveNumber = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === 'number' && context?.source ? JSON.rawJSON(context.source) : value;
  return toObject(JSON.parse(text, reviveNumber));
}

function mapDefinition(
  { name, description, inputSchema }: JsonObject,
  mapDescription: (description: string) => string,
  mapSchema: (schema: JsonObject, toolName: string) => JsonObject,
): JsonObject {
  return {
    name,
    description: typeof description === 'string' ? mapDescription(description) : description,
    inputSchema: isJsonObject(inputSchema) ? mapSchema(inputSchema, String(name)) : inputSchema,
  };
}

function serializeChanges(
  original: JsonObject,
  { description, inputSchema }: JsonObject,
  gainsIntent: boolean,
): Changes {
  const changes: Changes = new Map();
  if (description !== original['description']) changes.set('description', JSON.stringify(description));
  const schema = toObject(inputSchema);
  const json = JSON.stringify(
    gainsIntent
      ? { ...schema, properties: { ...toObject(schema['properties']), intent: INTENT_PARAMETER } }
      : inputSchema,
  );
  if (gainsIntent || json !== JSON.stringify(original['inputSchema'])) changes.set('inputSchema', json);
  return changes;
}
