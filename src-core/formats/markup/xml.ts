import { Parser } from 'htmlparser2';
import { FormatMismatchError } from '../builder.ts';
import { COMMENT_KEY, Kind } from '../document.ts';
import { addEmbeddedDocument, isEmbeddedDocument, type ParserContext } from '../parser-context.ts';
import { type Cell, createCell } from '../tables/records.ts';
import { addVerbatim } from '../verbatim.ts';

const STARTS_WITH_TAG = /^(?:[^<\n]{0,200}\n\s*(?=<\?xml)|\s*)<(?:\?xml|!--|!DOCTYPE|[\p{L}_][\p{L}\w:.-]*[\s/>])/u;
/** A README often starts with HTML tags. */
const MARKDOWN_HEADING = /^#{2,6} \S/m;
const MAX_TOP_LEVEL_TEXT_RATIO = 0.2;

export function parseXml(context: ParserContext): string | undefined {
  const { builder, text } = context;
  if (!STARTS_WITH_TAG.test(text.slice(0, 1000))) return undefined;
  /** An element that is not added yet, because its content determines whether it is an Object. */
  let pendingElement: { key: number; start: number } | undefined;
  let content: Cell | undefined;
  let depth = 0;
  let topLevelTextLength = 0;

  function addString({ text: value, start, end }: Cell, key: number): void {
    if (!isEmbeddedDocument(context, value.length)) return void builder.add(Kind.String, value, start, end, key);
    // Entities make the value shorter than its source, in which case its offsets are interpolated.
    const inner = createCell(text, start, end);
    const exactOffset = text.slice(start, end).indexOf(value);
    addEmbeddedDocument(context, value, { start, end, key }, (offset) =>
      exactOffset >= 0
        ? start + exactOffset + offset
        : inner.start + Math.floor((offset * inner.text.length) / value.length),
    );
  }

  function takeContent(): Cell | undefined {
    const value = content?.text.trim();
    const trimmedContent = value ? { ...content!, text: value } : undefined;
    content = undefined;
    return trimmedContent;
  }

  function addField(cell: Cell | undefined, key: string): void {
    if (pendingElement) builder.open(Kind.Object, '', pendingElement.start, pendingElement.key);
    pendingElement = undefined;
    if (!cell) return;
    if (depth > 0) return addString(cell, builder.internKey(key));
    if (key === '#text' && MARKDOWN_HEADING.test(cell.text))
      throw new FormatMismatchError(`A Markdown heading is outside any XML element at offset ${cell.start}`);
    if (key === '#text') topLevelTextLength += cell.text.length;
    const { start, end } = createCell(text, cell.start, cell.end);
    addVerbatim(builder, Kind.Passage, text, start, end);
  }

  const createTokenCell = (value: string): Cell => ({
    text: value,
    start: parser.startIndex,
    end: Math.min(text.length, parser.endIndex + 1),
  });
  const parser: Parser = new Parser(
    {
      onopentagname(name) {
        addField(takeContent(), '#text');
        pendingElement = { key: builder.internKey(name), start: parser.startIndex };
        depth++;
      },
      onattribute(name, value, quote) {
        const cell = createTokenCell(value);
        if (!quote) throw new FormatMismatchError(`XML attribute "${name}" has no quoted value`);
        addField({ ...cell, end: parser.endIndex }, name);
      },
      ontext(value) {
        if (!content) content = createTokenCell(value);
        else content = { text: content.text + value, start: content.start, end: createTokenCell('').end };
      },
      oncomment(value) {
        const comment = createTokenCell(value.trim());
        addField(takeContent(), '#text');
        addField(comment, COMMENT_KEY);
      },
      onclosetag(name, isImplied) {
        const { end } = createTokenCell('');
        if (isImplied && !text.startsWith('/>', end - 2))
          throw new FormatMismatchError(`XML element <${name}> is not closed`);
        const value = takeContent();
        if (!pendingElement) {
          addField(value, '#text');
          builder.close(end);
        } else if (!isImplied)
          addString({ text: value?.text ?? '', start: pendingElement.start, end }, pendingElement.key);
        // A self-closing tag, such as <skipped/>, is a flag, so its source is its value.
        else
          builder.add(
            Kind.Literal,
            text.slice(pendingElement.start, end),
            pendingElement.start,
            end,
            pendingElement.key,
          );
        pendingElement = undefined;
        depth--;
      },
    },
    { xmlMode: true },
  );
  parser.end(text);
  addField(takeContent(), '#text');
  return depth === 0 && topLevelTextLength <= text.length * MAX_TOP_LEVEL_TEXT_RATIO ? 'XML' : undefined;
}
