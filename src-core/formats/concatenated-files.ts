import { Kind } from './document.ts';
import { findLineEnd } from './lines.ts';
import { type ParserContext, parseSlice } from './parser-context.ts';
import { addVerbatim } from './verbatim.ts';

const PATH = String.raw`(?:[A-Za-z]:)?[^\n:]{0,400}`;
const FILE_NAME = String.raw`(?:(?:[A-Za-z]:|~|\.{0,2})[/\\][^\n:]{1,400}|[^\s:#]{0,400}(?:/[^\n:]{1,200}|\.\w{1,10}|file)|[A-Z]{5,12})`;

/**
 * Each pattern matches a file's header line and the separator before it. The group `name` is undefined when the
 * line reports an error instead.
 */
const FILE_HEADER_PATTERNS = [
  // The filesystem server's read_multiple_files
  new RegExp(String.raw`(?:^|\n---\n)(?<line>(?<name>${FILE_NAME}):(?=\n)|${PATH}: Error - .*)`, 'g'),
  // head and tail
  /(?:^|\n)(?<line>==> (?<name>.{1,400}) <==|(?:head|tail): cannot open .*)(?=\n|$)/g,
  // Repository digests
  /(?:^|\n)={10,100}\n(?<line>(?:File|FILE): (?<name>.{1,400}))\n={10,100}(?=\n)/g,
];

/** Parses concatenated files, each of which follows a header line with its name. */
export function parseConcatenatedFiles(context: ParserContext): string | undefined {
  const { builder, text } = context;
  const head = text.slice(0, 1000);
  const headerPattern = FILE_HEADER_PATTERNS.find((pattern) => head.search(pattern) === 0);
  if (!headerPattern || !context.canEmbed) return undefined;
  const files = [...text.matchAll(headerPattern)];
  // A single line such as "example.com:" may also be a YAML key.
  if (
    files.length === 1 &&
    headerPattern === FILE_HEADER_PATTERNS[0] &&
    !/^(?:[/~]|[A-Za-z]:\\).*\.\w+:\n(?! )|: Error - /.test(head.slice(0, findLineEnd(head, 0) + 2))
  )
    return undefined;

  const formats = files.flatMap((file, index) => {
    const { line, name } = file.groups as { line: string; name?: string };
    const start = file.index + file[0].indexOf(line);
    const end = files[index + 1]?.index ?? text.length;
    if (name === undefined) {
      builder.pinNode(builder.size);
      addVerbatim(builder, Kind.Passage, text, start, end);
      return [];
    }
    builder.open(Kind.Section, line, start);
    const format = parseSlice(context, Math.min(end, file.index + file[0].length + 1), end, name);
    builder.close(end);
    return [format];
  });
  return files.length === 1 ? (formats[0] ?? 'text') : 'files';
}
