// A table's columns as the interpreter reads them: the words of each name, the type, and the values.
import { once } from '../../common/memoize.ts';
import { splitWords } from '../../common/words.ts';
import { getNodeText } from '../../formats/document.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { getTextLength, isEmpty, isValue } from '../schema/nodes.ts';
import { formatPath, getDescendantPaths, type Path } from '../schema/paths.ts';
import { formatIdentifier } from '../sql/statement.ts';
import type { TableCatalog } from '../sql/table-catalog.ts';
import type { Column, Table } from '../sql/table.ts';
import { inferCodec, type ColumnType } from '../values/column-types.ts';
import { parseScaledNumber, parseUnit, type ScaledNumber } from './literal-values.ts';
import { computeStem, IDENTIFIER_WORDS, LABEL_WORDS, NEUTRAL_NAME_WORDS, SYNONYM_GROUPS } from './vocabulary.ts';
import { computeStems } from './words.ts';

export interface Field {
  column: Column;
  /** The name as a statement writes it. */
  sql: string;
  stems: string[];
  /** The stems of the last key. */
  keyStems: string[];
  depth: number;
  isArray: boolean;
  /** Calls `visit` with each value of at most `maxLength` characters. For an array, these are its items. */
  visitValues(maxLength: number, visit: (value: string) => void): void;
  getSamples(): string[];
  /** For an array, the type of its items. */
  getType(): ColumnType;
}

export interface FieldMatch {
  field: Field;
  /** 0 for the exact name of a top-level column. Each word of the name that the question lacks adds about 1. */
  distance: number;
}

export interface TableModel {
  table: Table;
  fields: Field[];
  /** The stem of the last key of the table's name, without separators. */
  nameStem: string;
  /** The fields that identify a row. */
  getIdentityFields(): Field[];
  /** Rows are passages, lines or log entries. */
  isText: boolean;
  /** The stems that describe every row: those of the tool call and of the table's name. */
  subjectStems: Set<string>;
  /** The stems that say what kind of thing a row is: the plurals of the subject, and `order` for a first column `order_id`. */
  kindStems: Set<string>;
}

export type Subject = Pick<TableModel, 'subjectStems' | 'kindStems'>;

const SAMPLE_COUNT = 100;
const MAX_FIELD_COUNT = 3000;
const MIN_SHARED_PREFIX_LENGTH = 5;
const DISTANCE = { extraWord: 1, neutralWord: 0.1, parentWord: 0.2, depth: 0.3, inexactWord: 0.45 };

export function createTableModel(catalog: TableCatalog, table: Table, subject: Subject): TableModel {
  const { paths } = catalog.schema;
  const isText = table.definition.name === 'text';
  const list = isText
    ? undefined
    : paths.all.find(
        (path) => path.isItem && path.nodes.length === table.definition.rowCount && catalog.getTable(path) === table,
      );
  const pathsByName = Map.groupBy(list ? getDescendantPaths(list, true) : [], (path) => formatPath(path, list));
  const fields = table.columns
    .filter(({ name }) => name !== '_index' && name !== '_parent')
    .slice(0, MAX_FIELD_COUNT)
    .map((column) => createField(column, table.definition.rowCount, pathsByName.get(column.name)));
  function getIdentityFields(): Field[] {
    const keyNames = list ? getKeyFields(list).fields.map((path) => formatPath(path, list)) : [];
    const names = isText ? ['line', 'text'] : ['_key', ...keyNames];
    const identityFields = fields.filter(({ column }) => names.includes(column.name));
    return identityFields.length > 0 ? identityFields : fields.filter(({ column }) => column.isScalar).slice(0, 2);
  }
  const nameStem = computeStem(splitWords(table.definition.name.split('.').at(-1)!).join(''));
  return { table, fields, nameStem, isText, getIdentityFields, ...subject };
}

/** Reads `paths` where the column has them, since reading every row of each sparse column is not linear. */
function createField(column: Column, rowCount: number, paths: Path[] | undefined): Field {
  function visitValues(maxLength: number, visit: (value: string) => void, maxCount = Infinity): void {
    for (const { document, nodes } of paths ?? []) {
      for (let index = 0; index < nodes.length; index += Math.max(1, nodes.length / maxCount)) {
        const node = nodes[Math.floor(index)]!;
        if (isValue(document, node) && !isEmpty(document, node) && getTextLength(document, node) <= maxLength)
          visit(getNodeText(document, node));
      }
    }
    if (paths || !column.isScalar) return;
    for (let row = 0; row < rowCount; row += Math.max(1, rowCount / maxCount)) {
      const cell = column.definition.getCell(Math.floor(row));
      if (cell && cell.length <= maxLength) visit(cell);
    }
  }
  const getSamples = once(() => {
    const samples: string[] = [];
    visitValues(Infinity, (value) => samples.push(value), SAMPLE_COUNT);
    if (samples.length === 0) visitValues(Infinity, (value) => samples.length < SAMPLE_COUNT && samples.push(value));
    return samples;
  });
  const { codec, hasDecimalComma, structure } = column.definition;
  const keys = column.name.split(/\.(?=\S)/);
  return {
    column,
    sql: formatIdentifier(column.name),
    stems: computeStems(column.name),
    keyStems: computeStems(keys.at(-1)!),
    depth: keys.length,
    isArray: structure === 'array',
    visitValues,
    getSamples,
    getType: once(() => (codec ?? inferCodec(getSamples(), { columnName: column.name, hasDecimalComma })).type),
  };
}

/** Returns the fields whose names have all of `words`, nearest first. */
export function findFields({ fields, kindStems }: TableModel, words: string[]): FieldMatch[] {
  const stems = words.map(computeStem);
  const joinedStem = computeStem(words.join(''));
  const relatedStems = stems.map((stem) => SYNONYM_GROUPS.find((group) => group.has(stem)));
  const isRelated = (nameStem: string, index: number): boolean =>
    relatedStems[index]?.has(nameStem) === true || hasSharedRoot(nameStem, words[index]!, stems[index]!);

  return fields
    .flatMap((field): FieldMatch[] => {
      let distance = DISTANCE.depth * (field.depth - 1);
      const matchedStems = new Set(field.stems.includes(joinedStem) ? [joinedStem] : []);
      for (const [index, stem] of matchedStems.size > 0 ? [] : stems.entries()) {
        const match = field.stems.includes(stem) ? stem : field.stems.find((each) => isRelated(each, index));
        if (match === undefined || matchedStems.has(match)) return [];
        if (match !== stem) distance += DISTANCE.inexactWord;
        matchedStems.add(match);
      }
      for (const stem of field.stems.filter((each) => !matchedStems.has(each))) {
        if (NEUTRAL_NAME_WORDS.has(stem) || kindStems.has(stem)) distance += DISTANCE.neutralWord;
        else distance += field.keyStems.includes(stem) ? DISTANCE.extraWord : DISTANCE.parentWord;
      }
      return [{ field, distance }];
    })
    .sort((a, b) => a.distance - b.distance);
}

/** True for a derived word, such as "developer" for "developed". */
function hasSharedRoot(nameStem: string, word: string, stem: string): boolean {
  if (nameStem[0] !== word[0]) return false;
  if (word.endsWith('ed') && nameStem === `${stem}er`) return true;
  const root = stem.slice(0, Math.max(MIN_SHARED_PREFIX_LENGTH, stem.length - 1));
  return root.length >= MIN_SHARED_PREFIX_LENGTH && word.endsWith('ed') && nameStem.startsWith(root);
}

/** Returns the nearest match that passes `predicate`, or undefined when there is none or two are equally near. */
export function selectField(matches: FieldMatch[], predicate: (field: Field) => boolean): Field | undefined {
  const [first, second] = matches
    .values()
    .filter(({ field }) => predicate(field))
    .take(2);
  return first && (!second || second.distance - first.distance > DISTANCE.neutralWord / 2) ? first.field : undefined;
}

/** Returns the fields whose last key has a word of `stems`. */
export function findFieldsByStems(
  { fields }: TableModel,
  stems: Set<string>,
  ignoredStems?: Set<string>,
): FieldMatch[] {
  const isExtra = (stem: string): boolean =>
    !stems.has(stem) && !NEUTRAL_NAME_WORDS.has(stem) && !ignoredStems?.has(stem);
  return fields
    .filter(({ keyStems }) => keyStems.some((stem) => stems.has(stem)))
    .map((field) => ({ field, distance: DISTANCE.depth * (field.depth - 1) + field.keyStems.filter(isExtra).length }))
    .sort((a, b) => a.distance - b.distance);
}

/** Returns the child that names an object, such as `user.login` for `user`, or else `field`. */
export function resolveLabelField({ fields }: TableModel, field: Field): Field | undefined {
  if (field.column.isScalar || field.getSamples().length > 0) return field;
  const prefix = `${field.column.name}.`;
  const children = fields.filter(({ column, depth }) => depth === field.depth + 1 && column.name.startsWith(prefix));
  return LABEL_WORDS.values()
    .map((stem) => children.find(({ keyStems }) => keyStems.at(-1) === stem))
    .find(Boolean);
}

const isTrueForMost = (field: Field, predicate: (sample: string) => unknown): boolean =>
  field.getSamples().filter(predicate).length > field.getSamples().length / 2;

/** False for a time of day without a date. */
export const isDateField = (field: Field): boolean =>
  (field.getType() === 'date' || field.getType() === 'unix time') &&
  !isTrueForMost(field, (sample) => /^\d\d?:[\d:.]+$/.test(sample));

export const isYearField = (field: Field): boolean =>
  isTrueForMost(field, (sample) => /^(?:1[5-9]|20)\d\d$/.test(sample)) &&
  !field.stems.includes('id') &&
  field.getSamples().every((sample) => !/^\d{5}/.test(sample));

/** Also true for a text column of mostly numbers, which the executor converts. */
export const isNumericField = (field: Field): boolean =>
  ['number', 'bytes', 'seconds'].includes(field.getType()) ||
  (field.getType() === 'text' && isTrueForMost(field, (sample) => parseScaledNumber(sample)));

/** True for a number that can be summed. */
export const isMeasureField = (field: Field): boolean =>
  !IDENTIFIER_WORDS.has(field.keyStems.at(-1) ?? '') && isNumericField(field);

export const isFlagField = (field: Field): boolean =>
  field.getSamples().length > 0 &&
  field.getSamples().every((sample) => /^(?:true|false|yes|no|[ynft01])$/i.test(sample));

export const isProseField = (field: Field): boolean =>
  field.getType() === 'text' && isTrueForMost(field, (sample) => /\S \S+ \S/.test(sample));

/** Returns the unit of the values that a statement compares: that of the type, or else one in the name (`durationMillis`). */
export function getFieldUnit(field: Field): ScaledNumber | undefined {
  const type = field.getType();
  if (type === 'bytes' || type === 'seconds') return { amount: 1, dimension: type };
  const words = splitWords(field.column.name);
  const units = words.map((word) => (word.length > 1 || words.at(-1) === 's' ? parseUnit(word) : undefined));
  const unit = units.findLast((each) => each && each.dimension !== 'plain');
  return unit ?? (words.at(-1) === 'size' ? parseUnit('bytes') : undefined);
}

/** Returns the number of distinct values divided by the number of values. */
export function computeDistinctRatio({ column }: Field): number {
  const values = column.getTyped().values.filter((value) => value !== null);
  return new Set(values).size / Math.max(1, values.length);
}
