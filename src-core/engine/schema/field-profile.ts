// Infers the type and statistics of a field from a sample of its values.
import { sampleEvenly } from '../../common/sorting.ts';
import { getNodeText } from '../../formats/document.ts';
import { inferCodec, isPlaceholder, type ColumnType } from '../values/column-types.ts';
import { isEmpty, isValue } from './nodes.ts';
import { formatPath, type Path } from './paths.ts';

export type FieldType = 'empty' | 'container' | 'flag' | 'number' | 'date' | 'link' | 'word' | 'prose';

export interface FieldProfile {
  type: FieldType;
  samples: string[];
  /** The fraction of the path's nodes that are not empty. */
  fillRatio: number;
  /** The number of distinct samples divided by the number of samples. */
  distinctRatio: number;
  meanLength: number;
}

export interface FieldSample {
  samples: string[];
  isContainer: boolean;
  fillRatio: number;
}

const SAMPLE_COUNT = 48;
const MAX_EXAMINED_NODE_COUNT = 5000;
const MIN_LINK_RATIO = 0.9;
const MAX_CATEGORY_LENGTH = 80;
const MAX_CATEGORY_DISTINCT_RATIO = 0.6;
/** Any other column type but text is a `number`. */
const FIELD_TYPES: Partial<Record<ColumnType, FieldType>> = {
  boolean: 'flag',
  date: 'date',
  'unix time': 'date',
  version: 'word',
};

const getFieldSample = (path: Path): FieldSample => (path.cache.sample ??= sampleField(path));

function sampleField({ document, nodes }: Path): FieldSample {
  const examined = sampleEvenly(nodes, MAX_EXAMINED_NODE_COUNT);
  const nonEmpty = examined.filter((node) => !isEmpty(document, node));
  const sampledNodes = sampleEvenly(nonEmpty, SAMPLE_COUNT);
  const samples = sampledNodes.filter((node) => isValue(document, node)).map((node) => getNodeText(document, node));
  return {
    samples,
    isContainer: samples.length < sampledNodes.length / 2,
    fillRatio: nonEmpty.length / Math.max(1, examined.length),
  };
}

export const getFieldProfile = (path: Path): FieldProfile => (path.cache.profile ??= computeFieldProfile(path));

function computeFieldProfile(path: Path): FieldProfile {
  const { samples, isContainer, fillRatio } = getFieldSample(path);
  return {
    type: isContainer ? 'container' : inferFieldType(path, samples),
    samples,
    fillRatio,
    distinctRatio: new Set(samples).size / Math.max(1, samples.length),
    meanLength: samples.reduce((sum, sample) => sum + sample.length, 0) / Math.max(1, samples.length),
  };
}

/** Checks the samples first, which avoids the date and number parsing of a full profile for most fields. */
export const isLinkField = (path: Path): boolean =>
  (path.cache.isLinkField ??=
    getFieldSample(path).samples.some((sample) => sample.includes('://')) && getFieldProfile(path).type === 'link');

function inferFieldType(path: Path, allSamples: string[]): FieldType {
  if (allSamples.length === 0) return 'empty';
  const samples = allSamples.filter((sample) => !isPlaceholder(sample));
  const linkCount = samples.filter((sample) => /^\w+:\/\/\S+$/.test(sample)).length;
  if (linkCount > 0 && linkCount >= MIN_LINK_RATIO * samples.length) return 'link';
  const { type } = inferCodec(samples, { columnName: formatPath(path) });
  if (type !== 'text') return FIELD_TYPES[type] ?? 'number';
  const proseSamples = samples.filter((sample) => / .* |[\u3040-\u9fff]{6}/.test(sample));
  return proseSamples.length > samples.length / 3 ? 'prose' : 'word';
}

/** True for a field with few distinct values, each shared by many records. */
export function isCategoricalField(path: Path): boolean {
  const { type, distinctRatio, meanLength, samples } = getFieldProfile(path);
  const isCategoricalType = type === 'word' || type === 'flag' || type === 'prose' || type === 'number';
  return (
    isCategoricalType &&
    meanLength <= MAX_CATEGORY_LENGTH &&
    distinctRatio <= MAX_CATEGORY_DISTINCT_RATIO &&
    new Set(samples).size > 1
  );
}
