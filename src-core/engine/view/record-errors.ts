// Finds the records of a list that report a failure, such as the failed requests of a batch.
import { splitWords } from '../../common/words.ts';
import { getChildren, getNodeKey, getNodeText, type Document } from '../../formats/document.ts';
import { findEnclosingRecord, isRecordList, type DocumentSchema } from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { isEmpty, isValue } from '../schema/nodes.ts';
import { findEnclosingList, getDescendantPaths, getFieldName, getPathDepth, type Path } from '../schema/paths.ts';
import { MAX_INCIDENTAL_ERROR_RATIO } from './weights.ts';

// Key patterns match a key's lower-case words, joined by spaces.
const ERROR_KEY_PATTERN =
  /^(?:(?:last|is|has) )?(?:errors?|err|exception|failures?|failed)(?: (?:messages?|msg|text|reason|description|details?))?$|^errmsg$/;
const ERROR_LIST_KEY_PATTERN = /^(?:errors?|warnings?|failures|failed)\b/;
const STATUS_KEY_PATTERN = /^(?:(?:http )?status(?: code)?|state|result|outcome)$/;
const SUCCESS_KEY_PATTERN = /^(?:is )?(?:ok|success|successful|succeeded)$/;
const MESSAGE_KEY_PATTERN = /^(?:status )?(?:message|msg|reason|details?)$|^status text$/;
const SEVERITY_KEY_PATTERN = /^(?:log )?(?:level|levelname|severity)(?: text)?$/;
const FAILED_STATUS_PATTERN = /^(?:error(?:ed)?|fail(?:ed|ure)?|rejected|denied|timed?[ _-]?out|[45]\d\d)$/i;
/** Matches a placeholder for "no error", or a number, which is a count more often than an error code. */
const NON_ERROR_VALUE_PATTERN = /^(?:false|none|null|nil|no|ok|success|n\/a|-|[\d.,]+%?)$/i;

const MAX_LIST_DEPTH = 4;
const MAX_FIELD_DEPTH = 2;
const MAX_VALUES_PER_ERROR = 4;
const MAX_SCANNED_NODE_COUNT = 100;

export interface ListErrors {
  list: Path;
  /** The values that describe the failure of each failed record. */
  valuesByRecord: Map<number, number[]>;
}

const formatKeyWords = (key = ''): string => splitWords(key).join(' ');

/** Omits lists whose ordinary content is errors, such as an error log. */
export function findRecordErrors(schema: DocumentSchema): ListErrors[] {
  const isCandidate = (path: Path): boolean =>
    path.isItem &&
    path !== schema.paths.text &&
    getPathDepth(path) <= MAX_LIST_DEPTH &&
    (!findEnclosingList(path.parent) || schema.lists.includes(path));
  return schema.paths.all.filter(isCandidate).flatMap((list) => {
    const isErrorList = ERROR_LIST_KEY_PATTERN.test(formatKeyWords(getFieldName(list)));
    const valuesByRecord = isErrorList ? findItemValues(list) : findFailedRecords(schema, list);
    const errors = { list, valuesByRecord };
    return valuesByRecord.size > 0 && !isEventLog(schema, errors) ? [errors] : [];
  });
}

function findItemValues({ document, nodes }: Path): Map<number, number[]> {
  const entries = Array.from(nodes, (item): [number, number[]] => [item, findErrorValues(document, item)]);
  return new Map(entries.filter(([, values]) => values.length > 0));
}

function findFailedRecords(schema: DocumentSchema, list: Path): Map<number, number[]> {
  const valuesByRecord = new Map<number, number[]>();
  for (const field of isRecordList(list) ? getDescendantPaths(list, false) : []) {
    const findValues = getPathDepth(field, list) <= MAX_FIELD_DEPTH ? selectErrorDetector(field) : undefined;
    if (!findValues) continue;
    for (const node of field.nodes) {
      const values = findValues(node);
      if (values.length === 0) continue;
      valuesByRecord.getOrInsertComputed(findEnclosingRecord(schema, node, list), () => []).push(...values);
    }
  }
  return valuesByRecord;
}

/** Returns a function from a node of `field` to the values that describe its failure, if the key can report one. */
function selectErrorDetector({ document, name, parent }: Path): ((node: number) => number[]) | undefined {
  const key = formatKeyWords(name);
  if (![ERROR_KEY_PATTERN, STATUS_KEY_PATTERN, SUCCESS_KEY_PATTERN].some((pattern) => pattern.test(key)))
    return undefined;
  const messageKeys = new Set(
    parent!.children
      .values()
      .map((sibling) => sibling.name)
      .filter((siblingName) => MESSAGE_KEY_PATTERN.test(formatKeyWords(siblingName))),
  );
  const findMessages = (node: number): number[] =>
    (messageKeys.size > 0 ? getChildren(document, document.parent[node]!) : [])
      .filter((sibling) => messageKeys.has(getNodeKey(document, sibling) ?? ''))
      .flatMap((sibling) => findErrorValues(document, sibling));
  if (ERROR_KEY_PATTERN.test(key)) {
    return (node) => {
      const values = findErrorValues(document, node);
      return values.length > 0 && /^true$/i.test(getNodeText(document, node)) ? [node, ...findMessages(node)] : values;
    };
  }
  if (messageKeys.size === 0) return undefined;
  const failurePattern = SUCCESS_KEY_PATTERN.test(key) ? /^false$/i : FAILED_STATUS_PATTERN;
  return (node) => {
    const messages = failurePattern.test(getNodeText(document, node)) ? findMessages(node) : [];
    return messages.length > 0 ? [node, ...messages] : [];
  };
}

/** Returns the first non-empty values in the subtree of `root`, or none when all of them are placeholders. */
function findErrorValues(document: Document, root: number): number[] {
  const values: number[] = [];
  const end = Math.min(document.next[root]!, root + MAX_SCANNED_NODE_COUNT);
  for (let node = root; node < end && values.length < MAX_VALUES_PER_ERROR; node++)
    if (isValue(document, node) && !isEmpty(document, node)) values.push(node);
  return values.some((node) => !NON_ERROR_VALUE_PATTERN.test(getNodeText(document, node))) ? values : [];
}

/** True for a main list of log entries, or of timestamped records that are mostly errors. */
function isEventLog(schema: DocumentSchema, { list, valuesByRecord }: ListErrors): boolean {
  if (schema.contentKind !== 'records' || list !== schema.lists[0] || !isRecordList(list)) return false;
  const hasField = (pattern: RegExp): boolean =>
    list.children.values().some(({ name }) => pattern.test(formatKeyWords(name)));
  if (hasField(SEVERITY_KEY_PATTERN)) return true;
  const { message, findTimeField } = getKeyFields(list);
  // A batch result with a message in every record also has a field for the outcome.
  const hasLogMessage =
    MESSAGE_KEY_PATTERN.test(formatKeyWords(message?.name)) &&
    !hasField(STATUS_KEY_PATTERN) &&
    !hasField(SUCCESS_KEY_PATTERN);
  const isMostlyErrors = valuesByRecord.size > MAX_INCIDENTAL_ERROR_RATIO * list.nodes.length;
  return (hasLogMessage || isMostlyErrors) && findTimeField() !== undefined;
}
