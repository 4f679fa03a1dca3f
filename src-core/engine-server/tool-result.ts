// Extracts the text from a server's reply, and replaces it with a view. All other bytes are preserved.
import { GAP, formatNoticeTag } from '../api/markers.ts';
import { findMember, OPEN_ARRAY, scanSpans, QUOTE, type SpanNode } from '../jsonrpc/json-spans.ts';
import type { Part } from '../store/originals.ts';
import type { Content } from './content.ts';

const SCANNED_MEMBERS = { result: { content: { '*': { resource: {}, annotations: {} } }, structuredContent: {} } };

/** A text block or an embedded text resource. */
interface TextBlock {
  block: SpanNode;
  text: SpanNode;
  /** Set for an embedded resource. */
  uri?: SpanNode;
  mimeType?: string;
}

export interface ToolResult extends Content {
  /** The URI of the embedded resource, if there is exactly one. */
  uri?: string;
  /** Returns the whole line, with `blocks` replacing the text and the `structuredContent`. */
  rewrite(blocks: string[], handle: string): string;
}

/** Returns undefined for a protocol error, an interim result, or a result without text. */
export function parseToolResult(line: Uint8Array): ToolResult | undefined {
  const bytes = Buffer.from(line.buffer, line.byteOffset, line.byteLength);
  const result = findMember(scanSpans(bytes, SCANNED_MEMBERS), 'result');
  if (!result || (parseValue(bytes, findMember(result, 'resultType')) ?? 'complete') !== 'complete') return undefined;

  const content = findMember(result, 'content');
  if (content && bytes[content.start] !== OPEN_ARRAY) return undefined;
  const texts = (content?.children ?? []).flatMap((block) => parseTextBlock(bytes, block) ?? []);
  const resources = texts.filter(({ uri }) => uri);
  // With several resources, each text is preceded by its URI.
  const values = texts.flatMap(({ text, uri }) => (uri && resources.length > 1 ? [uri, text] : [text]));
  const structuredMember = findMember(result, 'structuredContent');
  const structured = findDistinctStructured(bytes, structuredMember, values);
  if (values.length === 0 && !structured) return undefined;
  if (structured && content?.children.some((block) => isMediaDuplicate(bytes, structured, block))) return undefined;

  return {
    parts: values.map((value) => createPart(bytes, value)),
    structured: structured && createPart(bytes, structured),
    getStructuredText: structuredMember && (() => JSON.stringify(parseValue(bytes, structuredMember))),
    isError: parseValue(bytes, findMember(result, 'isError')) === true,
    uri: resources.length === 1 ? (parseValue(bytes, resources[0]!.uri) as string) : undefined,
    mimeType: resources.length === 1 ? resources[0]!.mimeType : undefined,
    rewrite(blocks, handle) {
      const stub = resources.length === 1 ? `${formatNoticeTag(handle)} ${GAP}` : undefined;
      const members = result.children
        .filter(({ key }) => key !== 'content' && key !== 'structuredContent')
        .map((member) => `${JSON.stringify(member.key)}:${getRawJson(bytes, member)}`);
      const replaced = replaceBlocks(bytes, content?.children ?? [], texts, blocks, stub);
      const body = [`"content":[${replaced.join(',')}]`, ...members].join(',');
      return `${bytes.toString('utf8', 0, result.start)}{${body}}${bytes.toString('utf8', result.end).trimEnd()}`;
    },
  };
}

const getRawJson = (bytes: Buffer, { start, end }: SpanNode): string => bytes.toString('utf8', start, end);
const parseValue = (bytes: Buffer, value: SpanNode | undefined): unknown =>
  value && JSON.parse(getRawJson(bytes, value));

function createPart(bytes: Buffer, { start, end }: SpanNode): Part {
  return { bytes: bytes.subarray(start, end), quoted: bytes[start] === QUOTE };
}

function parseTextBlock(bytes: Buffer, block: SpanNode): TextBlock | undefined {
  const audience = parseValue(bytes, findMember(findMember(block, 'annotations'), 'audience'));
  if (Array.isArray(audience) && audience.length > 0 && !audience.includes('assistant')) return undefined;
  const type = parseValue(bytes, findMember(block, 'type'));
  const container = type === 'resource' ? findMember(block, 'resource') : type === 'text' ? block : undefined;
  const text = findMember(container, 'text');
  if (!text || bytes[text.start] !== QUOTE) return undefined;
  if (type === 'text') return { block, text };
  const uri = findMember(container, 'uri');
  const uriValue = parseValue(bytes, uri);
  // A ui:// resource is a page that the client renders.
  if (typeof uriValue !== 'string' || uriValue.startsWith('ui://')) return undefined;
  const mimeType = parseValue(bytes, findMember(container, 'mimeType'));
  return { block, text, uri, mimeType: typeof mimeType === 'string' ? mimeType : undefined };
}

/** Returns undefined when `structured` is null or a copy of a text block, bare or under one key. */
function findDistinctStructured(
  bytes: Buffer,
  structured: SpanNode | undefined,
  texts: SpanNode[],
): SpanNode | undefined {
  if (!structured || bytes.toString('utf8', structured.start, structured.start + 4) === 'null') return undefined;
  const { start, end } = structured.children.length === 1 ? structured.children[0]! : structured;
  const isCopy = texts.some((text) => bytes.compare(bytes, text.start, text.end, start, end) === 0);
  return isCopy ? undefined : structured;
}

/** The filesystem server sends an image again in `structuredContent`, where a view would quote its base64 as text. */
function isMediaDuplicate(bytes: Buffer, structured: SpanNode, block: SpanNode): boolean {
  const data = findMember(block, 'data') ?? findMember(findMember(block, 'resource'), 'blob');
  return !!data && bytes.subarray(structured.start, structured.end).includes(bytes.subarray(data.start, data.end));
}

/** The view replaces the first text block. A single resource keeps its position and URI, with `stub` as its text. */
function replaceBlocks(bytes: Buffer, blocks: SpanNode[], texts: TextBlock[], view: string[], stub?: string): string[] {
  const replaceText = ({ block, text }: TextBlock, value: string): string =>
    bytes.toString('utf8', block.start, text.start) +
    JSON.stringify(value) +
    bytes.toString('utf8', text.end, block.end);
  const [first] = texts;
  const viewBlocks = view.map((text, index) =>
    index === 0 && first && !first.uri ? replaceText(first, text) : JSON.stringify({ type: 'text', text }),
  );
  const textsByBlock = new Map(texts.map((text) => [text.block, text]));
  const replaced = blocks.flatMap((block) => {
    const text = textsByBlock.get(block);
    if (!text) return [getRawJson(bytes, block)];
    return [...(text === first ? viewBlocks : []), ...(text.uri && stub ? [replaceText(text, stub)] : [])];
  });
  return first ? replaced : [...viewBlocks, ...replaced];
}

export const isErrorReply = (line: Uint8Array): boolean =>
  findMember(scanSpans(Buffer.from(line.buffer, line.byteOffset, line.length), {}), 'error') !== undefined;
