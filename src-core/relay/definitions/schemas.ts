// Shortens a tool's input schema. `compactSchema` accepts the same arguments as its input, `abbreviateSchema` a superset.
import { isJsonObject, toArray, toObject, type JsonObject } from '../../common/json.ts';
import { removeIndentation } from './descriptions.ts';

const DEFINITION_KEYWORDS = ['$defs', 'definitions'];
/** Keywords whose value maps names to schemas. */
const SCHEMA_MAP_KEYWORDS = new Set([...DEFINITION_KEYWORDS, 'properties', 'patternProperties', 'dependentSchemas']);
/** Keywords whose value is a schema or an array of schemas. Any other value may be data, and is never edited. */
const SUBSCHEMA_KEYWORDS = new Set(
  'items prefixItems additionalItems contains additionalProperties propertyNames allOf anyOf oneOf not if then else'.split(
    ' ',
  ),
);
/** Keywords that have no effect with these values. */
const NEUTRAL_VALUES = new Map([
  ['default', 'null'],
  ['description', '""'],
  ['required', '[]'],
  ['minLength', '0'],
  ['minItems', '0'],
  ['minProperties', '0'],
  ['uniqueItems', 'false'],
  ['deprecated', 'false'],
  ['propertyNames', '{"type":"string"}'],
]);
const BRIEF_KEYWORDS = new Set(['type', 'nullable', 'enum', 'const']);
/** Bounds the inlining of recursive references. */
const MAX_REFERENCE_DEPTH = 3;

// These patterns search the serialized schema. A false match, such as a property of that name, only keeps more.
/** With these, a reference or an assertion depends on more than the keyword that holds it. */
const NON_LOCAL_KEYWORD_PATTERN =
  /"(?:\$id|\$anchor|\$dynamicAnchor|\$dynamicRef|\$recursiveRef|unevaluatedProperties|unevaluatedItems)":|"id":"/;
/** Keywords that draft 7 and draft 2020-12 read differently, including a `$ref` with siblings. */
const DIALECT_KEYWORD_PATTERN =
  /"(?:prefixItems|additionalItems|dependencies|dependentRequired|dependentSchemas|m(?:in|ax)Contains)":|"items":\[|,"\$ref":|"\$ref":"[^"]*",/;
const REFERENCE_PATTERN = /"\$ref":"((?:[^"\\]|\\.)*)"/g;

const COMMON_DIALECT_PATTERN = /^https?:\/\/json-schema\.org\/(?:draft-07|draft\/2020-12)\/schema#?$/;
/** A pointer that compaction leaves resolvable. Its names need no escaping. */
const PLAIN_POINTER_PATTERN =
  /^#(?:\/(?:properties|\$defs|definitions)\/[^/~%\\]+|\/items|\/(?:anyOf|oneOf|allOf)\/\d+)*$/;
const GENERATED_TITLE_SUFFIX_PATTERN = /(?:arguments|args|input|parameters|params|schema)$/;

const listReferences = (json: string): string[] => Array.from(json.matchAll(REFERENCE_PATTERN), (match) => match[1]!);

/** True when keywords can be removed one by one without breaking a reference or changing an assertion elsewhere. */
function isEditable(json: string): boolean {
  return (
    !NON_LOCAL_KEYWORD_PATTERN.test(json) &&
    listReferences(json).every((reference) => PLAIN_POINTER_PATTERN.test(reference))
  );
}

/** Removes what can matter to neither a validator nor a model. `toolName` identifies a generated root title. */
export function compactSchema(schema: JsonObject, toolName: string): JsonObject {
  const json = JSON.stringify(schema);
  if (!isEditable(json)) return schema;
  const compacted = compactNode(removeUnreachableDefinitions(schema), toolName) as JsonObject;
  if (COMMON_DIALECT_PATTERN.test(String(schema['$schema'])) && !DIALECT_KEYWORD_PATTERN.test(json))
    delete compacted['$schema'];
  return compacted;
}

/** Keeps names, types, enums and `required`, for `maxDepth` levels of properties. References are inlined. */
export function abbreviateSchema(schema: JsonObject, maxDepth: number): JsonObject {
  const json = JSON.stringify(schema);
  const root = isEditable(json) ? schema : undefined;
  const abbreviated = abbreviateNode(schema, root, maxDepth, MAX_REFERENCE_DEPTH);
  // Clients require the root's `type`, and inlining can enlarge a schema.
  return 'type' in abbreviated && JSON.stringify(abbreviated).length < json.length ? abbreviated : schema;
}

function mapValues(object: JsonObject, transform: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, transform(value, key)]));
}

/** Applies `transform` to each schema in `value`, the value of `keyword`. */
function mapSubschemas(
  keyword: string,
  value: unknown,
  transform: (schema: unknown, name: string) => unknown,
): unknown {
  if (SCHEMA_MAP_KEYWORDS.has(keyword)) return isJsonObject(value) ? mapValues(value, transform) : value;
  if (!SUBSCHEMA_KEYWORDS.has(keyword)) return value;
  return Array.isArray(value) ? value.map((item) => transform(item, '')) : transform(value, '');
}

function removeUnreachableDefinitions(schema: JsonObject): JsonObject {
  if (!DEFINITION_KEYWORDS.some((keyword) => keyword in schema)) return schema;
  const body = Object.entries(schema).filter(([keyword]) => !DEFINITION_KEYWORDS.includes(keyword));
  const reachable = new Set<string>();
  const pending: unknown[] = [body.map(([keyword, value]) => ({ [keyword]: value }))];
  for (const node of pending) {
    for (const reference of listReferences(JSON.stringify(node ?? null))) {
      const [, keyword = '', name = ''] = reference.split('/');
      if (!DEFINITION_KEYWORDS.includes(keyword) || reachable.has(`${keyword}/${name}`)) continue;
      reachable.add(`${keyword}/${name}`);
      pending.push(toObject(schema[keyword])[name]);
    }
  }
  const definitions = DEFINITION_KEYWORDS.flatMap((keyword) => {
    const kept = Object.entries(toObject(schema[keyword])).filter(([name]) => reachable.has(`${keyword}/${name}`));
    return kept.length > 0 ? [[keyword, Object.fromEntries(kept)] as const] : [];
  });
  return Object.fromEntries([...body, ...definitions]);
}

/** `name` is the key under which the schema `node` is declared. */
function compactNode(node: unknown, name: string): unknown {
  if (!isJsonObject(node)) return node;
  // A copy that is edited in place, since every listing runs this before the compiler has optimized it.
  const compacted = { ...node };
  for (const keyword in node) {
    const value = node[keyword];
    if (isRedundantKeyword(node, keyword, name)) delete compacted[keyword];
    else if (typeof value === 'object') compacted[keyword] = mapSubschemas(keyword, value, compactNode);
    else if (keyword === 'description' && typeof value === 'string') compacted[keyword] = removeIndentation(value);
  }
  return compacted;
}

function isRedundantKeyword(node: JsonObject, keyword: string, name: string): boolean {
  const value = node[keyword];
  if (keyword === 'title') return typeof value === 'string' && normalizeTitle(value) === normalizeTitle(name);
  // On an object without declared properties, it indicates that any key is allowed.
  if (keyword === 'additionalProperties') return value === true && Object.keys(toObject(node['properties'])).length > 0;
  return NEUTRAL_VALUES.has(keyword) && NEUTRAL_VALUES.get(keyword) === JSON.stringify(value);
}

function normalizeTitle(title: string): string {
  return title
    .toLowerCase()
    .replaceAll(/[\s_-]/g, '')
    .replace(GENERATED_TITLE_SUFFIX_PATTERN, '');
}

function resolvePointer(root: JsonObject | undefined, pointer: string): unknown {
  const [, ...keys] = pointer.split('/');
  return keys.reduce<unknown>((node, key) => (node as JsonObject | undefined)?.[key], root);
}

/** `depth` and `referenceDepth` count the levels that remain. Without `root`, a reference accepts any value. */
function abbreviateNode(
  value: unknown,
  root: JsonObject | undefined,
  depth: number,
  referenceDepth: number,
): JsonObject {
  const node = toObject(value);
  const { $ref, properties, required, items, prefixItems, allOf, anyOf = node['oneOf'] } = node;
  if (typeof $ref === 'string')
    return referenceDepth > 0 ? abbreviateNode(resolvePointer(root, $ref), root, depth, referenceDepth - 1) : {};
  const abbreviate = (child: unknown, childDepth = depth): JsonObject =>
    abbreviateNode(child, root, childDepth, referenceDepth);
  const abbreviated = Object.fromEntries(Object.entries(node).filter(([keyword]) => BRIEF_KEYWORDS.has(keyword)));
  if (depth > 0 && isJsonObject(properties)) {
    abbreviated['properties'] = mapValues(properties, (property) => abbreviate(property, depth - 1));
    if (required !== undefined) abbreviated['required'] = required;
  }
  // Some model APIs reject an array without `items`.
  if (items !== undefined || prefixItems !== undefined) abbreviated['items'] = prefixItems ? {} : abbreviate(items);
  // `oneOf` becomes `anyOf`, since several branches may match without their constraints.
  for (const [keyword, schemas] of Object.entries({ allOf, anyOf })) {
    const branches = toArray(schemas).map((branch) => abbreviate(branch));
    const distinctBranches = [...new Map(branches.map((branch) => [JSON.stringify(branch), branch])).values()];
    if (distinctBranches.length === 1 && Object.keys(abbreviated).length === 0)
      Object.assign(abbreviated, distinctBranches[0]);
    else if (distinctBranches.length > 0) abbreviated[keyword] = distinctBranches;
  }
  return abbreviated;
}
