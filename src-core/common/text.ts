import { stemmer } from 'stemmer';
import { splitWords } from './words.ts';

/** Matches scripts that have no spaces between words, or attach particles to words. */
export const UNSPACED_SCRIPT_PATTERN = /[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]/;

export const stemWord = (word: string): string => (word === 'ids' ? 'id' : stemmer(word));

export const extractStems = (text: string): string[] => splitWords(text).map(stemWord);

/** Adds thousands separators. Avoids `toLocaleString`, whose first call takes 12 ms. */
export const formatCount = (count: number): string => String(count).replace(/\B(?=(?:\d{3})+$)/g, ',');

const NON_ASCII_PATTERN = /[^ -~]/;

/** Maps full-width digits, ligatures and other compatibility characters. Skips ASCII, since `normalize` is slow. */
export const normalizeNfkc = (text: string): string => (NON_ASCII_PATTERN.test(text) ? text.normalize('NFKC') : text);

/** Makes `pattern` also match decomposed accents, as in macOS file names. Its character classes must be ASCII. */
export const addNfdAlternatives = (pattern: string): string =>
  pattern.replace(/[^ -~]/gu, (letter) => {
    const decomposed = letter.normalize('NFD');
    return decomposed === letter ? letter : `(?:${letter}|${decomposed})`;
  });

/** Line breaks, invisible characters, and whatever could close a quotation or imitate one of Winnow's notices. */
export const UNQUOTABLE_PATTERN = /[\p{C}\p{Zl}\p{Zp}"“”`[\]<>⋯]/u;
