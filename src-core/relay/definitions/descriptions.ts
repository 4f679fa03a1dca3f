// Shortens the description of a tool or an argument without rewording it.

const MAX_SUMMARY_LENGTH = 300;
/** Only this much of a description is searched for its first sentence and its warnings. */
const MAX_SEARCHED_LENGTH = 8192;
const LIST_MARKER_PATTERN = /^(?:[-*•]|\d+[.)])\s+/;
/** A Markdown heading, an opening tag, or a label of up to three words such as `Error Responses:`. */
const HEADING_PATTERN = /^(?:#+ .*|<\w+>|(?:\S+ ){0,2}\S+:)$/;
/** A label without a colon counts as a heading only above a list. */
const LABEL_PATTERN = /^(?:\S+ )?[^\s.]+$/;
const SENTENCE_BOUNDARY_PATTERN = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.) (?!\p{Ll})|(?<=[。！？])/u;
const WARNING_PATTERN = /\b(?:deprecated|untrusted)\b/i;

const getIndentWidth = (line: string): number => line.length - line.trimStart().length;

/** Removes the indentation that all lines share, and outer whitespace. Relative indentation stays, as in a YAML example. */
export function removeIndentation(text: string): string {
  if (!text.includes('\n')) return text.trim();
  const [firstLine = '', ...lines] = text.split('\n').map((line) => line.trimEnd());
  // A docstring's first line is not indented. After a colon, the indentation is the author's.
  const measuredLines = firstLine.endsWith(':') ? [firstLine, ...lines] : lines;
  const width = measuredLines.reduce((min, line) => (line ? Math.min(min, getIndentWidth(line)) : min), Infinity);
  return [firstLine, ...lines.map((line) => line.slice(width))].join('\n').trim();
}

/** Returns the first sentence of `description`, followed by any sentence that matches `WARNING_PATTERN`. */
export function summarizeDescription(description: string): string {
  const [firstSentence = description.trim(), ...sentences] = splitParagraphs(
    description.slice(0, MAX_SEARCHED_LENGTH),
  ).flatMap((paragraph) => paragraph.split(SENTENCE_BOUNDARY_PATTERN));
  return [firstSentence, ...sentences.filter((sentence) => WARNING_PATTERN.test(sentence))]
    .map((sentence) =>
      sentence.length > MAX_SUMMARY_LENGTH ? `${sentence.slice(0, MAX_SUMMARY_LENGTH).toWellFormed()}…` : sentence,
    )
    .join(' ');
}

/** Joins wrapped lines and omits headings. Each list item is a paragraph. */
function splitParagraphs(text: string): string[] {
  const lines = text.split('\n').map((line) => line.trim());
  const paragraphs: string[][] = [[]];
  for (const [index, line] of lines.entries()) {
    const isHeading =
      HEADING_PATTERN.test(line) || (LABEL_PATTERN.test(line) && LIST_MARKER_PATTERN.test(lines[index + 1] ?? ''));
    if (line === '' || isHeading) paragraphs.push([]);
    else if (LIST_MARKER_PATTERN.test(line)) paragraphs.push([line.replace(LIST_MARKER_PATTERN, '')]);
    else paragraphs.at(-1)!.push(line);
  }
  return paragraphs.filter((paragraph) => paragraph.length > 0).map((paragraph) => paragraph.join(' '));
}
