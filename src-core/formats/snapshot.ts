import { Kind } from './document.ts';
import { Lines, computeMatchRatio } from './lines.ts';
import type { ParserContext } from './parser-context.ts';
import { addLines, MAX_LENGTH } from './verbatim.ts';

const ROLES =
  'generic|link|button|heading|text|img|list|listitem|paragraph|row|cell|textbox|banner|navigation|main|option|checkbox';
const ELEMENT = new RegExp(String.raw`^\s*(?:uid=\w+ \w|- '?(?:(?:${ROLES})(?: ["[]|:|$)|/\w+: |\w+ .*\[ref=\w+\]))`);
const ANNOTATED_ELEMENT = /^\s*(?:uid=\w+ \w|- '?\w+ (?:"|\[\w+[=\]]))/;
const ELEMENT_START = /^\s*(?:uid=|- (?!\/\w+:))/;
const DIALOG_OR_ALERT = /^\s*(?:uid=\w+ |- '?)(?:dialog|alertdialog|alert)\b/;
const MIN_ELEMENT_RATIO = 0.6;
const MIN_ANNOTATED_ELEMENT_RATIO = 0.1;

/** Whether a text is the accessibility tree of a page, as Playwright or Chrome DevTools print it. */
export function isSnapshot(text: string): boolean {
  const sample = text
    .slice(0, 8000)
    .split('\n', 100)
    .map((line) => line.slice(0, 500));
  return (
    ELEMENT.test(sample.find((line) => line !== '') ?? '') &&
    computeMatchRatio(sample, ELEMENT) > MIN_ELEMENT_RATIO &&
    computeMatchRatio(sample, ANNOTATED_ELEMENT) > MIN_ANNOTATED_ELEMENT_RATIO
  );
}

export function parseSnapshot({ builder, text }: ParserContext): string | undefined {
  if (!isSnapshot(text)) return undefined;
  const lines = new Lines(text);
  const indents: number[] = [];
  let end = 0;
  for (let first = lines.skipBlankLines(0); first < lines.count;) {
    const indent = lines.getIndent(first);
    let stop = first + 1;
    while (!lines.isBlank(stop) && !ELEMENT_START.test(lines.getText(stop))) stop++;
    for (; indents.length > 0 && (indents.at(-1)! >= indent || builder.isAtMaxDepth); indents.pop()) builder.close(end);
    const elementText = lines.getRangeText(first, stop);
    end = lines.getEnd(stop - 1);
    if (elementText.length > MAX_LENGTH[Kind.Block]) addLines(builder, Kind.Passage, lines, first, stop);
    else {
      const node = builder.open(Kind.Element, elementText, lines.getStart(first));
      indents.push(indent);
      // Many pages contain an empty alert as a placeholder for later messages.
      const hasContent = (): boolean => lines.getIndent(stop) > indent || /"|: \S/.test(elementText);
      if (DIALOG_OR_ALERT.test(elementText) && hasContent()) builder.pinNode(node);
    }
    first = lines.skipBlankLines(stop);
  }
  while (indents.pop() !== undefined) builder.close(end);
  return 'page snapshot';
}
