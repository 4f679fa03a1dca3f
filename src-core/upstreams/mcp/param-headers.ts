// From revision 2026-07-28, a tool can mark arguments with `x-mcp-header`, and an HTTP server rejects a call that does
// not repeat them as headers. A stdio client sends no headers, and the SDK does not export this step.
import { toArray, toObject, isJsonObject } from '../../common/json.ts';
import { listRawElements, setMember } from '../../jsonrpc/json-edits.ts';
import type { Message } from '../messages.ts';

const ANNOTATION = 'x-mcp-header';
const PLAIN_VALUE_PATTERN = /^(?!=\?base64\?)[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?$/;
const HEADER_NAME_PATTERN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES: unknown[] = ['string', 'integer', 'boolean'];
/** Schema keywords whose values are instance data, in which `ANNOTATION` is an ordinary key. */
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];
/** Schema keywords whose values map names to subschemas. */
const SCHEMA_MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

interface Annotation {
  name: unknown;
  type: unknown;
  /** The argument's keys. Undefined unless only `properties` keywords lead to the annotation. */
  path: string[] | undefined;
}

export class ParamHeaders {
  readonly #annotationsByTool = new Map<unknown, Annotation[]>();
  readonly #warn: (text: string) => void;

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  /** Records each tool's annotations. Returns the text of `listReply` without the tools that have an invalid one. */
  processListReply({ body, text }: Message): string {
    const validityByIndex = toArray(toObject(body['result'])['tools']).map((tool) => {
      const { name, inputSchema } = toObject(tool);
      const annotations = collectAnnotations(inputSchema, []);
      const problem = findProblem(annotations);
      if (problem) this.#warn(`The tool ${JSON.stringify(name)} is not listed: its ${ANNOTATION} ${problem}.`);
      this.#annotationsByTool.set(name, problem ? [] : annotations);
      return !problem;
    });
    if (validityByIndex.every(Boolean)) return text;
    const validTools = listRawElements(text, ['result', 'tools']).filter((_, index) => validityByIndex[index]);
    return setMember(text, ['result'], 'tools', `[${validTools.join(',')}]`);
  }

  buildHeaders({ params }: Message): Record<string, string> {
    const headers: Record<string, string> = {};
    for (const { name, path } of this.#annotationsByTool.get(params['name']) ?? []) {
      const value = path!.reduce((parent, key) => toObject(parent)[key], params['arguments']);
      if (typeof value !== 'string' && typeof value !== 'boolean' && !Number.isSafeInteger(value)) continue;
      const text = String(value);
      headers[`Mcp-Param-${String(name)}`] = PLAIN_VALUE_PATTERN.test(text)
        ? text
        : `=?base64?${Buffer.from(text).toString('base64')}?=`;
    }
    return headers;
  }
}

function collectAnnotations(schema: unknown, path: string[] | undefined): Annotation[] {
  if (Array.isArray(schema)) return schema.flatMap((subschema) => collectAnnotations(subschema, undefined));
  if (!isJsonObject(schema)) return [];
  return Object.entries(schema).flatMap(([keyword, value]) => {
    if (keyword === ANNOTATION) return [{ name: value, type: schema['type'], path }];
    if (DATA_KEYWORDS.includes(keyword)) return [];
    if (!SCHEMA_MAP_KEYWORDS.includes(keyword)) return collectAnnotations(value, undefined);
    return Object.entries(toObject(value)).flatMap(([key, subschema]) =>
      collectAnnotations(subschema, path && keyword === 'properties' ? [...path, key] : undefined),
    );
  });
}

function findProblem(annotations: Annotation[]): string | undefined {
  const seenNames = new Set<string>();
  for (const { name, type, path } of annotations) {
    const quotedName = JSON.stringify(name);
    if (typeof name !== 'string' || !HEADER_NAME_PATTERN.test(name)) return `${quotedName} is not a header name`;
    if (!path?.length) return `${quotedName} is not on a property that only "properties" keywords lead to`;
    if (!HEADER_TYPES.includes(type)) return `${quotedName} is not on a string, integer or boolean`;
    if (seenNames.has(name.toLowerCase())) return `${quotedName} is used twice`;
    seenNames.add(name.toLowerCase());
  }
  return undefined;
}
