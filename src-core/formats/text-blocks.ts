import { Kind, type Source } from './document.ts';
import { type ParserContext, parseSlice } from './parser-context.ts';

const NAME_LINE =
  /^(?:#{1,3} |(?:File|Path|Resource|URI): )?((?:[\w+.-]+:\/\/|[A-Za-z]:\\)?[^\s:"{[<,]{1,300}\.[A-Za-z]\w{0,9}):?(?=\r?\n)/;
/** When a result embeds several resources, each resource's URI is a block that precedes its text. */
const RESOURCE_URI = /^[a-z][\w+.-]{1,30}:(?:\/\/.{1,1000}|\S{1,1000})$/;
const RECORD_START = /^\s*\{\s*["']/;

/** Whether a result's text blocks are the records of one list, which is how Python servers return a list. */
export function hasRecordBlocks({ text, blockStarts }: Source): boolean {
  return (
    blockStarts.filter((start) => RECORD_START.test(text.slice(start, start + 40))).length * 2 > blockStarts.length
  );
}

/** Parses each text block separately, in a Section if it has a name. Returns the format of the longest block. */
export function parseTextBlocks(context: ParserContext, { blockStarts, name }: Source): string {
  const { builder, text } = context;
  const getBlockEnd = (block: number): number =>
    Math.max(blockStarts[block]!, (blockStarts[block + 1] ?? text.length + 1) - 1);
  const getBlockPrefix = (block: number): string => text.slice(blockStarts[block], getBlockEnd(block)).slice(0, 1100);
  let longest = { format: 'text', length: 0 };
  for (let block = 0; block < blockStarts.length; block++) {
    const start = blockStarts[block]!;
    const head = getBlockPrefix(block);
    const isUri =
      block + 1 < blockStarts.length && RESOURCE_URI.test(head) && !RESOURCE_URI.test(getBlockPrefix(block + 1));
    const [heading, blockName] = isUri ? [head, head] : (NAME_LINE.exec(head) ?? []);
    if (isUri) block++;
    const end = getBlockEnd(block);
    if (heading) builder.open(Kind.Section, heading, start);
    const bodyStart = isUri ? blockStarts[block]! : start + (heading?.length ?? 0);
    const format = parseSlice(context, bodyStart, end, blockName ?? name);
    if (heading) builder.close(end);
    if (end - start > longest.length) longest = { format, length: end - start };
  }
  return longest.format;
}
