// Generates schemas as schema libraries write them, and arguments that are valid or slightly invalid for a schema.
import { Validator } from '@cfworker/json-schema';
import * as fc from 'fast-check';

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';
/** Several are also keywords, which an edit must not confuse with the keyword. */
const nameArbitrary = fc.constantFrom('a', 'b', 'title', 'default', 'required', 'description', 'additionalProperties');
const literalArbitrary = fc.constantFrom<unknown>(
  null,
  true,
  0,
  1,
  2.5,
  -1,
  '',
  'a',
  'long text',
  [],
  {},
  { title: '' },
  { default: null },
);
const POINTERS = ['#/$defs/First', '#/$defs/Second', '#/definitions/Third', '#/$defs/Second/additionalProperties'];

function createNodeArbitrary(depth: number, pointers: string[]): fc.Arbitrary<any> {
  const annotations = {
    title: fc.constantFrom('A', 'Title', 'Other'),
    description: fc.constantFrom('', '\n  Text\n'),
    default: literalArbitrary,
  };
  const createRecord = (members: Record<string, fc.Arbitrary<unknown>>, requiredKeys: string[]) =>
    fc.record({ ...annotations, ...members }, { requiredKeys: requiredKeys as any, noNullPrototype: true });
  const leaves = [
    createRecord(
      { type: fc.constantFrom('string', 'integer', ['string', 'null']), minLength: fc.nat(2), minimum: fc.nat(1) },
      ['type'],
    ),
    createRecord({ enum: fc.array(literalArbitrary, { minLength: 1, maxLength: 3 }) }, ['enum']),
    createRecord({ const: literalArbitrary }, ['const']),
    ...(pointers.length > 0
      ? [createRecord({ $ref: fc.constantFrom(...pointers), minLength: fc.nat(2) }, ['$ref'])]
      : []),
  ];
  if (depth === 0) return fc.oneof(...leaves);
  const child = createNodeArbitrary(depth - 1, pointers);
  const children = fc.array(child, { minLength: 1, maxLength: 3 });
  return fc.oneof(
    ...leaves,
    createObjectArbitrary(child),
    createRecord({ type: fc.constant('array'), items: child, minItems: fc.nat(1), uniqueItems: fc.boolean() }, [
      'type',
      'items',
    ]),
    fc.constantFrom('anyOf', 'oneOf', 'allOf').chain((keyword) => createRecord({ [keyword]: children }, [keyword])),
    createRecord({ not: child }, ['not']),
  );
}

function createObjectArbitrary(child: fc.Arbitrary<unknown>): fc.Arbitrary<any> {
  const members = {
    type: fc.constant('object'),
    properties: fc.dictionary(nameArbitrary, child, { maxKeys: 4, noNullPrototype: true }),
    required: fc.uniqueArray(nameArbitrary, { maxLength: 1 }),
    additionalProperties: fc.oneof(fc.boolean(), child),
    minProperties: fc.nat(1),
    propertyNames: fc.constantFrom({ type: 'string' }, { maxLength: 8 }),
  };
  return fc.record(members, { requiredKeys: ['type', 'properties'], noNullPrototype: true });
}

export const schemaArbitrary = fc
  .record({
    root: fc
      .constantFrom(POINTERS.slice(0, 3), POINTERS.slice(0, 1), POINTERS)
      .chain((pointers) => createObjectArbitrary(createNodeArbitrary(2, pointers))),
    dialect: fc.constantFrom({}, { $schema: DRAFT_7 }, { $schema: DRAFT_2020 }),
    strictness: fc.constantFrom({}, {}, {}, {}, { unevaluatedProperties: false }),
    first: createNodeArbitrary(1, ['#/definitions/Third']),
    second: createObjectArbitrary(createNodeArbitrary(0, [])),
    third: createNodeArbitrary(1, []),
  })
  .map(({ root, dialect, strictness, first, second, third }) => ({
    ...root,
    ...dialect,
    ...strictness,
    $defs: { First: first, Second: { ...second, additionalProperties: true } },
    definitions: { Third: third },
  }));

/** Uses the dialect that `schema` declares, or 2020-12 as MCP specifies. */
export function createAcceptanceCheck(schema: any): (value: unknown) => boolean {
  const validator = new Validator(JSON.parse(JSON.stringify(schema)), {
    defaultDraft: schema.$schema === DRAFT_7 ? '7' : '2020-12',
  });
  return (value) => validator.validate(value).valid;
}

const MAX_VALUE_DEPTH = 6;
const STRINGS = ['', 'a', 'PROJ-12', '2027-01-02', 'https://example.com/', '123e4567-e89b-42d3-a456-426614174000'];

/** Follows `node`, except that about one value in eight is arbitrary. */
export function createValueArbitrary(root: any, node: any = root, depth = 0): fc.Arbitrary<unknown> {
  if (depth > MAX_VALUE_DEPTH || typeof node !== 'object') return literalArbitrary;
  return fc
    .nat(7)
    .chain((draw) => (draw === 7 && depth > 0 ? literalArbitrary : createMatchingArbitrary(root, node, depth + 1)));
}

function createMatchingArbitrary(root: any, node: any, depth: number): fc.Arbitrary<unknown> {
  const createChild = (child: any) => createValueArbitrary(root, child, depth);
  const branches = node.anyOf ?? node.oneOf ?? node.allOf;
  if (node.$ref)
    return createChild(
      node.$ref
        .split('/')
        .slice(1)
        .reduce((parent: any, key: string) => parent[key], root),
    );
  if ('const' in node) return fc.constant(node.const);
  if (node.enum) return fc.constantFrom(...node.enum);
  if (branches && !node.properties) return fc.constantFrom(...branches).chain(createChild);
  switch ([node.type].flat()[0]) {
    case 'object': {
      const declared = Object.fromEntries(
        Object.entries(node.properties ?? {}).map(([name, child]) => [name, createChild(child)]),
      );
      const requiredKeys = (node.required ?? []).filter((name: string) => name in declared);
      return fc
        .tuple(fc.record(declared, { requiredKeys, noNullPrototype: true }), fc.nat(7))
        .map(([value, draw]) =>
          draw === 7
            ? { ...value, undeclared: 1 }
            : draw === 6
              ? Object.fromEntries(Object.entries(value).slice(1))
              : value,
        );
    }
    case 'array':
      return fc.array(createChild(node.items), { maxLength: 2 });
    case 'string':
      return fc.constantFrom(...STRINGS);
    case 'boolean':
      return fc.boolean();
    case 'integer':
    case 'number':
      return fc.constantFrom(1, 5, 0, (node.minimum ?? 0) - 1, (node.maximum ?? 9) + 1);
    default:
      return literalArbitrary;
  }
}

/** Validates `sampleCount` generated arguments against the three forms of a schema. */
export async function compareSchemas(
  schemas: { original: any; compact: any; brief: any },
  sampleCount: number,
  seed: number,
) {
  const [isValid, isValidCompact, isValidBrief] = [schemas.original, schemas.compact, schemas.brief].map(
    createAcceptanceCheck,
  );
  const values = await fc.sample(createValueArbitrary(schemas.original), { numRuns: sampleCount, seed });
  const validCount = values.filter(isValid!).length;
  const disagreements = values.filter(
    (value) => isValid!(value) !== isValidCompact!(value) || (isValid!(value) && !isValidBrief!(value)),
  );
  return { validCount, invalidCount: sampleCount - validCount, disagreements };
}
