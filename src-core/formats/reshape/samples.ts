// Time series whose samples are pairs of a time and a value.
import { type Document, getChildren, getNodeText, Kind, NO_KEY, NO_NODE } from '../document.ts';
import { findField, hasKey, isEveryChild, isScalar, type LayoutDetector, type NodeCopier } from './rewrite.ts';

/** Unix time in seconds to nanoseconds, or ISO 8601. */
const TIME = /^(?:1\d{9}(?:\d{3}){0,3}(?:\.\d+)?$|\d{4}-\d\d-\d\d(?:[T ]\d\d:|$))/;
const SAMPLE_KEY = /^(?:value|sample|point|result)$/i;
const SAMPLE_LIST_KEY = /^(?:values|samples|series|(?:data_?)?points|point_?list)$/i;
const TIME_KEY = /^time$/;
/** Under any other key, this many samples must be in time order. */
const MIN_ORDERED_SAMPLE_COUNT = 5;

const isPair = (document: Document, node: number): boolean =>
  document.kind[node] === Kind.Array &&
  document.next[node] === node + 3 &&
  isScalar(document, node + 1) &&
  isScalar(document, node + 2);

const isTime = (document: Document, node: number): boolean => TIME.test(getNodeText(document, node));

/** Returns the index of the time in `pair`, or -1. Two times of one kind are an interval. */
function findTimeIndex(document: Document, pair: number): number {
  const isSecondTime = isTime(document, pair + 2);
  if (!isTime(document, pair + 1)) return isSecondTime && document.kind[pair + 1] === Kind.Literal ? 1 : -1;
  return isSecondTime && document.kind[pair + 1] === document.kind[pair + 2] ? -1 : 0;
}

function addSampleFields(copier: NodeCopier, pair: number, timeIndex: number, valueKey: number): void {
  copier.copy(pair + 1 + timeIndex, copier.builder.internKey('time'));
  copier.copy(pair + 2 - timeIndex, valueKey);
}

/** Detects one sample. Its time and its value become fields beside the series' labels. */
export const detectSample: LayoutDetector = (document, node) => {
  if (!isPair(document, node) || !hasKey(document, node, SAMPLE_KEY) || findTimeIndex(document, node) !== 0)
    return undefined;
  if (findField(document, document.parent[node]!, TIME_KEY) !== NO_NODE) return undefined;
  return { node, write: (copier, key) => addSampleFields(copier, node, 0, key) };
};

export const detectSampleList: LayoutDetector = (document, node, isKnownKey) => {
  const timeIndex = isPair(document, node + 1) ? findTimeIndex(document, node + 1) : -1;
  const isSample = (pair: number): boolean => isPair(document, pair) && isTime(document, pair + 1 + timeIndex);
  if (timeIndex < 0 || !isEveryChild(document, node, isSample)) return undefined;
  const pairs = getChildren(document, node);
  if (!isKnownKey && !hasKey(document, node, SAMPLE_LIST_KEY)) {
    const times = pairs.map((pair) => getNodeText(document, pair + 1 + timeIndex));
    const isOrdered = (direction: number): boolean =>
      times.every(
        (time, index) => index === 0 || (direction > 0 ? times[index - 1]! < time : times[index - 1]! > time),
      );
    if (pairs.length < MIN_ORDERED_SAMPLE_COUNT || !(isOrdered(1) || isOrdered(-1))) return undefined;
  }
  return {
    node,
    write(copier, key) {
      const valueKey = copier.builder.internKey('value');
      copier.addContainer(Kind.Array, node, key, () => {
        for (const pair of pairs)
          copier.addContainer(Kind.Object, pair, NO_KEY, () => addSampleFields(copier, pair, timeIndex, valueKey));
      });
    },
  };
};
