// Version numbers as strings whose binary order is the order of the versions.

const VERSION_PATTERN = /^[~^]?v?(\d{1,10}(?:\.\d{1,10}){0,3})(?:-?([a-z][\w.-]*|(?<=-)\d[\w.-]*))?(?:\+[\w.-]+)?$/i;
const ENCODED_PATTERN = /^((?:\d{10}\.){4})(?:~|-(.+))$/;
const PART_COUNT = 4;
const PART_WIDTH = 10;

const padNumbers = (text: string): string => text.replace(/\d+/g, (digits) => digits.padStart(PART_WIDTH, '0'));

/** Returns undefined when `text` is not a version. A pre-release sorts before its release, since `-` precedes `~`. */
export function encodeVersion(text: string): string | undefined {
  const [, release, preRelease] = VERSION_PATTERN.exec(text.trim()) ?? [];
  if (!release) return undefined;
  const parts = release.split('.');
  let padded = '';
  for (let index = 0; index < PART_COUNT; index++) padded += `${(parts[index] ?? '').padStart(PART_WIDTH, '0')}.`;
  return padded + (preRelease ? `-${padNumbers(preRelease)}` : '~');
}

/** Returns undefined when `text` is not a result of `encodeVersion`. */
export function decodeVersion(text: string): string | undefined {
  const [, release, preRelease] = ENCODED_PATTERN.exec(text) ?? [];
  if (!release) return undefined;
  const version = release.slice(0, -1).replace(/\.0{10}$/, '') + (preRelease ? `-${preRelease}` : '');
  return version.replace(/\d+/g, (digits) => String(Number(digits)));
}

/** The largest minor version that two parts are taken to be, against a decimal such as 4.99. */
const MAX_MINOR_VERSION = 40;
const MAX_MAJOR_VERSION_COUNT = 4;

/**
 * Weighs whether numbers such as 3.9 and 3.12 are versions. It is `certain` when 3.10 is among them: as decimals
 * they would be written 3.90 and 3.10, or 3.9 and 3.1.
 */
export function assessTwoPartVersions(values: string[]): 'certain' | 'possible' | undefined {
  if (!values.every((value) => /^\d\d?\.(?:0|[1-9]\d?)$/.test(value))) return undefined;
  const distinct = [...new Set(values)].map((value) => value.split('.').map(Number) as [number, number]);
  const minors = distinct.map(([, minor]) => minor);
  const isOrderAffected = distinct.some(
    ([major, minor]) => minor > 9 && distinct.some((other) => other[0] === major && other[1] > 1 && other[1] <= 9),
  );
  const majorCount = new Set(distinct.map(([major]) => major)).size;
  if (!isOrderAffected || majorCount > MAX_MAJOR_VERSION_COUNT || Math.max(...minors) > MAX_MINOR_VERSION)
    return undefined;
  return minors.some((minor) => minor > 0 && minor % 10 === 0) ? 'certain' : 'possible';
}
