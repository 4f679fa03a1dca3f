// A document's keys, prepared for matching against search terms.
import { stemWord } from '../../common/text.ts';
import { splitWords } from '../../common/words.ts';
import type { DocumentSchema } from './document-schema.ts';
import type { PathIndex } from './paths.ts';

/** All of `document.keys` as one string, so that a single scan covers them. */
export interface JoinedKeys {
  text: string;
  /** For each key, the offset in `text` after its separator. */
  ends: number[];
}

export interface StemmedWord {
  word: string;
  stem: string;
}

export interface KeyName {
  /** The key's words in lower case, without separators. */
  joined: string;
  /** The stem of `joined`. */
  stem: string;
  words: StemmedWord[];
}

export interface KeyNameIndex {
  /** The distinct path names. Equal words share one `StemmedWord` object. */
  names: KeyName[];
  /** For each path id, an index into `names`. */
  nameIndexByPath: number[];
}

/** A phrase never matches across a blank line. */
const KEY_SEPARATOR = '\n\n';
const MAX_KEY_LENGTH = 200;

export const getJoinedKeys = ({ document, cache }: DocumentSchema): JoinedKeys =>
  (cache.joinedKeys ??= joinKeys(document.keys));

function joinKeys(keys: string[]): JoinedKeys {
  let end = 0;
  return { text: keys.join(KEY_SEPARATOR), ends: keys.map(({ length }) => (end += length + KEY_SEPARATOR.length)) };
}

export const getKeyNames = ({ paths, cache }: DocumentSchema): KeyNameIndex =>
  (cache.keyNames ??= buildKeyNameIndex(paths));

function buildKeyNameIndex(paths: PathIndex): KeyNameIndex {
  const stemmedWords = new Map<string, StemmedWord>();
  const internWord = (word: string): StemmedWord =>
    stemmedWords.getOrInsertComputed(word, () => ({ word, stem: stemWord(word) }));
  const indexByKey = new Map<string, number>();
  const nameIndexByPath = paths.all.map(({ name }) => indexByKey.getOrInsertComputed(name, () => indexByKey.size));
  const names = Array.from(indexByKey.keys(), (key) => {
    const words = splitWords(key.slice(0, MAX_KEY_LENGTH));
    const joined = words.join('');
    return { joined, stem: internWord(joined).stem, words: words.map(internWord) };
  });
  return { names, nameIndexByPath };
}
