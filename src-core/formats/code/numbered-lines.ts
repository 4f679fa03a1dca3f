import { Lines } from '../lines.ts';

const LINE_NUMBER = / {0,8}(\d{1,9})(?:[\t→]| ?[:|] ?|$)/my;
const SAMPLE_LINE_COUNT = 20;

/** Whether a text's lines are numbered, as `cat -n` and many file tools print them. */
export function hasLineNumbers(text: string): boolean {
  const numbers = text
    .slice(0, 8000)
    .trimEnd()
    .split('\n', SAMPLE_LINE_COUNT)
    .map((line) => {
      LINE_NUMBER.lastIndex = 0;
      return Number(LINE_NUMBER.exec(line)?.[1]);
    });
  return numbers.length > 2 && numbers.every((number, index) => number === numbers[0]! + index);
}

/** Classifies lines without their numbers, while `slice` and the offsets still include the numbers. */
export class NumberedLines extends Lines {
  protected override getContentStart(line: number): number {
    const start = (LINE_NUMBER.lastIndex = this.getStart(line));
    return LINE_NUMBER.test(this.text) ? LINE_NUMBER.lastIndex : start;
  }
}

export function stripLineNumbers(text: string): string {
  return text.replace(new RegExp(`^${LINE_NUMBER.source}`, 'gm'), '');
}
