export interface NumberInput {
  /** NaN when the text is not a number, or is ambiguous. */
  value: number;
  /** The message for text that has two readings. */
  ambiguity?: string;
}

/** One point or comma before exactly three digits is a decimal separator in some locales, and groups digits in others. */
const AMBIGUOUS_PATTERN = /^([1-9]\d{0,2})([.,])(\d{3})$/;
const GROUPED_PATTERN = /^([1-9]\d{0,2}([.,\s'])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?$/;
const PLAIN_PATTERN = /^-?(?:\d+[.,]?\d*|[.,]\d+)$/;

/** Accepts digit groups and a decimal point or comma. Without `allowsFraction`, "2,000" is 2000, as the window prints it. */
export function parseNumberInput(text: string, allowsFraction: boolean): NumberInput {
  const [, whole, separator, digits] = AMBIGUOUS_PATTERN.exec(text) ?? [];
  if (digits && (allowsFraction || separator === '.')) {
    const decimal = Number(`${whole}.${digits}`);
    const decimalText = digits.endsWith('0') ? String(decimal) : `${decimal}0`;
    const spellings =
      allowsFraction || Number.isInteger(decimal) ? `${whole}${digits} or ${decimalText}` : `${whole}${digits}`;
    const cause = `The ${separator === '.' ? 'point' : 'comma'} in ${text} could mark thousands or decimals`;
    return { value: NaN, ambiguity: `${cause}. Write ${spellings}.` };
  }
  const [, groups, , fraction = ''] = GROUPED_PATTERN.exec(text) ?? [];
  if (groups) return { value: Number(`${groups.replace(/\D/g, '')}.${fraction}`) };
  return { value: PLAIN_PATTERN.test(text) ? Number(text.replace(',', '.')) : NaN };
}
