// Infers the fields that identify a list's records, from naming conventions and values.
import { once } from '../../common/memoize.ts';
import { sortByScore } from '../../common/sorting.ts';
import { splitWords } from '../../common/words.ts';
import { getFieldProfile, type FieldProfile } from './field-profile.ts';
import { getPathDepth, formatPath, getFieldName, getDescendantPaths, type Path } from './paths.ts';

export interface KeyFields {
  /** The fields that a view shows with every record. */
  fields: Path[];
  /** The one field that best names a record. */
  title: Path | undefined;
  message: Path | undefined;
  author: Path | undefined;
  findTimeField: () => Path | undefined;
  /** The records are messages or events: each is read with its neighbors. */
  isStream: boolean;
}

const createWeightMap = (wordWeights: Record<string, number>): Map<string, number> =>
  new Map(Object.entries(wordWeights));
const ID_WORD_WEIGHTS = createWeightMap({
  key: 3,
  number: 3,
  iid: 3,
  address: 2.5,
  identifier: 2.5,
  id: 2,
  sha: 2,
  sku: 2,
  path: 2,
  code: 1,
  uid: 0.5,
  uuid: 1,
  hash: 1,
});
const TITLE_WORD_WEIGHTS = createWeightMap({
  title: 3,
  subject: 3,
  name: 2.5,
  summary: 2.5,
  filename: 2.5,
  label: 1.5,
  headline: 2,
});
const MESSAGE_WORD_WEIGHTS = createWeightMap({
  text: 3,
  message: 3,
  msg: 3,
  body: 2,
  content: 2,
  comment: 1.5,
  event: 1,
});
const AUTHOR_WORD_PATTERN =
  /^(user|username|author|sender|from|nick|nickname|speaker|actor|login|by|creator|reporter|role)$/;

const MAX_KEY_FIELD_DEPTH = 3;
/** The fraction of the records that must have a field. */
const MIN_PRESENCE_RATIO = 0.6;
const MIN_FIELD_SCORE = 0.2;
/** For a name such as `owner_id`, relative to `id`. */
const COMPOUND_NAME_WEIGHT = 0.8;
/** For an author field such as `user.login`, relative to `user.type`. */
const AUTHOR_NAME_WEIGHT = 1.5;
/** Limits on a field's mean value length, in characters. */
const MAX_TITLE_LENGTH = 200;
const MAX_ID_LENGTH = 150;
const MAX_AUTHOR_LENGTH = 40;
const MAX_FALLBACK_TITLE_LENGTH = 60;
const MIN_OPAQUE_ID_LENGTH = 32;
/** A fallback title scores 1 above the first distinct ratio, and `REPEATED_TITLE_SCORE` above the second. */
const UNIQUE_TITLE_DISTINCT_RATIO = 0.9;
const MIN_TITLE_DISTINCT_RATIO = 0.5;
const REPEATED_TITLE_SCORE = 0.6;

const isShortTextField = ({ type, meanLength }: FieldProfile, maxLength: number): boolean =>
  (type === 'word' || type === 'prose') && meanLength < maxLength;

/** Scores a field whose name is not in `TITLE_WORD_WEIGHTS` as a title. */
function scoreFallbackTitle(profile: FieldProfile): number {
  if (!isShortTextField(profile, MAX_FALLBACK_TITLE_LENGTH)) return 0;
  if (profile.distinctRatio > UNIQUE_TITLE_DISTINCT_RATIO) return 1;
  return profile.distinctRatio > MIN_TITLE_DISTINCT_RATIO ? REPEATED_TITLE_SCORE : 0;
}

export const getKeyFields = (list: Path): KeyFields => (list.cache.keyFields ??= inferKeyFields(list));

function inferKeyFields(list: Path): KeyFields {
  const candidates = getDescendantPaths(list, false).filter(
    (path) =>
      getPathDepth(path, list) <= MAX_KEY_FIELD_DEPTH && path.nodes.length >= MIN_PRESENCE_RATIO * list.nodes.length,
  );
  const findBestField = (scoreField: (path: Path, getProfile: () => FieldProfile) => number): Path | undefined => {
    const scored = candidates.map((path) => ({
      path,
      value: scoreField(path, () => getFieldProfile(path)) / getPathDepth(path, list),
    }));
    return sortByScore(
      scored.filter(({ value }) => value > MIN_FIELD_SCORE),
      ({ value }) => value,
    )[0]?.path;
  };
  const createNameScorer =
    (wordWeights: Map<string, number>, maxLength: number) => (path: Path, getProfile: () => FieldProfile) => {
      const words = splitWords(getFieldName(path));
      const weight = wordWeights.get(words.at(-1) ?? '');
      if (!weight || getProfile().meanLength > maxLength || getProfile().type === 'link') return 0;
      return (
        weight *
        getProfile().distinctRatio ** 2 *
        getProfile().fillRatio *
        (words.length > 1 ? COMPOUND_NAME_WEIGHT : 1)
      );
    };

  const title = findBestField(createNameScorer(TITLE_WORD_WEIGHTS, MAX_TITLE_LENGTH));
  const candidateId = findBestField(createNameScorer(ID_WORD_WEIGHTS, MAX_ID_LENGTH));
  // A long opaque id beside a name that is itself unique would only cost tokens.
  const isIdRedundant =
    candidateId &&
    title &&
    getFieldProfile(title).distinctRatio === 1 &&
    getFieldProfile(title).type === 'word' &&
    getFieldProfile(candidateId).meanLength >= MIN_OPAQUE_ID_LENGTH &&
    /uid$/i.test(candidateId.name);
  const id = isIdRedundant ? undefined : candidateId;
  const message = findBestField((path, getProfile) => {
    const weight = MESSAGE_WORD_WEIGHTS.get(splitWords(getFieldName(path)).at(-1) ?? '') ?? 0;
    return weight && getProfile().type === 'prose' ? weight : 0;
  });
  // Lazy, because finding the time field requires a profile of every field.
  const findTimeField = once(() =>
    findBestField((_, getProfile) =>
      getProfile().type === 'date' ? getProfile().fillRatio * getProfile().distinctRatio : 0,
    ),
  );
  const author = findBestField((path, getProfile) => {
    if (!splitWords(formatPath(path, list)).some((word) => AUTHOR_WORD_PATTERN.test(word))) return 0;
    if (!isShortTextField(getProfile(), MAX_AUTHOR_LENGTH)) return 0;
    return /name|login/i.test(getFieldName(path)) ? AUTHOR_NAME_WEIGHT : 1;
  });

  const hasTitleField = [...list.children.values()].some(({ name }) => TITLE_WORD_WEIGHTS.has(name));
  const isStream =
    message !== undefined &&
    (getPathDepth(message, list) === 1 || !hasTitleField) &&
    (!title || getPathDepth(title, list) > getPathDepth(message, list));
  const findFallbackTitle = (): Path | undefined =>
    findBestField((path, getProfile) => (path === id ? 0 : scoreFallbackTitle(getProfile())));
  const selected = isStream
    ? [id, findTimeField(), author, message]
    : [id, title ?? findFallbackTitle() ?? (id ? undefined : findTimeField())];
  const fields = [...new Set(selected)].filter((path) => path !== undefined);
  return { fields, title: isStream ? fields[0] : fields.at(-1), message, author, findTimeField, isStream };
}
