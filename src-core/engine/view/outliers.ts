// Finds the few records or lines that differ from a nearly constant value: one `true` among `false`, a 404 among 200s.
import { sortByScore } from '../../common/sorting.ts';
import { getNodeText } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getFieldProfile } from '../schema/field-profile.ts';
import { filterNodes, getNodeAtOffset, isEmpty, isText, isValue } from '../schema/nodes.ts';
import type { Path } from '../schema/paths.ts';
import type { SearchContext } from '../search/search-context.ts';
import { COLUMN } from './weights.ts';

const MIN_SAMPLE_COUNT = 10;
const MIN_DOMINANT_RATIO = 0.8;
const MAX_FIELD_COUNT = 4;
const MAX_OUTLIER_COUNT = 200;
const SAMPLE_LENGTH = 20_000;
const OUTCOME_KEY_PATTERN = /(?:status|state|code|result|outcome|conclusion|level|severity)$/i;
/** A three-digit number between delimiters, as a status code is written. */
const CODE_PATTERN = /(?<=([^\d\n][\s[(=]))\d{3}(?=([\s\]),]))/g;

/** Returns values and text nodes, with one of each distinct value before any repeat. */
export function findOutliers({ schema, question, mentions }: SearchContext): number[] {
  const mentionedFields = mentions.filter(({ score }) => score >= COLUMN.minMentionScore).map(({ path }) => path);
  const outcomeFields = question.isErrorQuery
    ? schema.paths.all.filter(({ name }) => OUTCOME_KEY_PATTERN.test(name))
    : [];
  const fields = [...new Set([...mentionedFields, ...outcomeFields])].filter(
    ({ nodes }) => nodes.length >= MIN_SAMPLE_COUNT,
  );
  const groups = [
    ...fields.slice(0, MAX_FIELD_COUNT).flatMap(groupFieldOutliers),
    ...(question.isErrorQuery && schema.contentKind !== 'records' ? groupCodeOutliers(schema) : []),
  ];
  const entries = groups.flatMap((group) => group.map((node, index) => ({ node, index })));
  return sortByScore(entries, ({ index }) => -index).map(({ node }) => node);
}

function findDominantValue(samples: string[]): string | undefined {
  if (samples.length < MIN_SAMPLE_COUNT) return undefined;
  const groups = Map.groupBy(samples, (sample) => sample);
  return groups.keys().find((value) => groups.get(value)!.length >= MIN_DOMINANT_RATIO * samples.length);
}

function groupFieldOutliers(field: Path): number[][] {
  const { document, nodes } = field;
  const dominantValue = findDominantValue(getFieldProfile(field).samples);
  if (dominantValue === undefined) return [];
  const outliers = filterNodes(
    nodes,
    (node) => getNodeText(document, node) !== dominantValue && isValue(document, node) && !isEmpty(document, node),
  );
  return [...Map.groupBy(outliers.slice(0, MAX_OUTLIER_COUNT), (node) => getNodeText(document, node)).values()];
}

/** Text has no fields, so the delimiters around a code identify its position in a line. */
function groupCodeOutliers({ document }: DocumentSchema): number[][] {
  const samples = document.text.slice(0, SAMPLE_LENGTH).matchAll(CODE_PATTERN);
  const samplesByDelimiters = Map.groupBy(samples, ([, prefix, suffix]) => `${prefix}${suffix}`);
  return sortByScore(samplesByDelimiters.values(), ({ length }) => length)
    .slice(0, MAX_FIELD_COUNT)
    .flatMap((group) => {
      const dominantCode = findDominantValue(group.map(([code]) => code));
      if (dominantCode === undefined) return [];
      const [prefix, suffix] = group[0]!.slice(1).map((delimiter) => RegExp.escape(delimiter));
      const pattern = new RegExp(String.raw`${prefix}(?!${dominantCode})\d{3}${suffix}`, 'g');
      const matchesByCode = Map.groupBy(document.text.matchAll(pattern).take(MAX_OUTLIER_COUNT), ([code]) => code);
      return Array.from(matchesByCode.values(), (matches) =>
        matches.map(({ index }) => getNodeAtOffset(document, index)).filter((node) => isText(document, node)),
      );
    });
}
