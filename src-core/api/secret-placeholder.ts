/** A placeholder has only word characters, so no format has to quote or escape it. */
export const PLACEHOLDER_PREFIX = 'WINNOW_MASKED_';
export const PLACEHOLDER_DIGEST_LENGTH = 12;

/** The base64 characters that `PLACEHOLDER_PREFIX` alone determines, at each of its three byte alignments. */
const ENCODED_PREFIXES = ['V0lOTk9XX01BU0tFRF', 'dJTk5PV19NQVNLRURf', 'XSU5OT1dfTUFTS0VEX'];
const ESCAPED_LINE_BREAK = String.raw`(?:\\+[rn] *)*`;
const PLACEHOLDER_PATTERN = new RegExp(
  [
    String.raw`${PLACEHOLDER_PREFIX}\w{1,40}_[\dA-F]{${PLACEHOLDER_DIGEST_LENGTH}}`,
    ...ENCODED_PREFIXES.map((prefix) => prefix.split('').join(ESCAPED_LINE_BREAK)),
  ].join('|'),
);

/** True when the JSON text `json` contains a placeholder, in plain text or in base64. */
export const hasPlaceholder = (json: string): boolean => PLACEHOLDER_PATTERN.test(json);
