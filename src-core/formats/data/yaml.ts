import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE, type ScalarEvent } from 'js-yaml';
import type { DocumentBuilder } from '../builder.ts';
import { COMMENT_KEY, Kind, NO_KEY } from '../document.ts';
import { findLineEnd, computeMatchRatio } from '../lines.ts';
import { replaceWithOffsets } from '../offset-map.ts';
import { addEmbeddedDocument, isEmbeddedDocument, type ParserContext } from '../parser-context.ts';
import type { Cell } from '../tables/records.ts';
import { addVerbatim } from '../verbatim.ts';
import { tryAddBase64Text } from './base64.ts';
import { AliasExpander } from './yaml-aliases.ts';
import { streamYamlEvents } from './yaml-events.ts';

const FIELD = /^\s*(?:- +)*(?:[\w$./@<-][\w$./@<{}:-]*|"[^"]*"|'[^']*'):(?: |$)/;
const LITERAL = /^(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|true|false|null|~)$/i;
const CONTENT = /^(?!---$)[ \t]*[^\s#%]/m;
const COMMENTS = /#.*(?:\n[ \t]*#.*){0,40}/g;
/** Real files contain occasional duplicate keys. */
const BASE_DUPLICATE_KEY_LIMIT = 10;
const MAX_DUPLICATE_KEY_RATIO = 0.1;
const MIN_NESTED_FIELD_RATIO = 0.15;
const MIN_INDENTED_RATIO = 0.8;
const MIN_IDENTIFIER_KEY_RATIO = 0.8;

export function parseYaml(context: ParserContext): string | undefined {
  return new YamlParser(context).parse() ? 'YAML' : undefined;
}

/** Nearly any text is valid YAML, so `text` must also have keys that are nested or are lower-case identifiers. */
export function isLikelyYaml(text: string): boolean {
  const sample = text
    .slice(0, 50_000)
    .split('\n')
    .filter((line) => !/^\s*(?:#|$)|^(?:---|%|!\S+$)/.test(line))
    .slice(0, 200)
    .map((line) => line.slice(0, 200));
  if (sample.length < 2 || !sample.slice(0, 2).some((line) => FIELD.test(line))) return false;
  if (
    computeMatchRatio(
      sample.filter((line) => /^[^\s-]/.test(line)),
      /^[^:]+$/,
    ) > 0
  )
    return false;
  const isNested = sample.some(
    (line, index) => /^\s/.test(line) && (FIELD.test(line) || sample[index - 1]?.endsWith(':')),
  );
  return isNested
    ? computeMatchRatio(sample, FIELD) > MIN_NESTED_FIELD_RATIO || computeMatchRatio(sample, /^\s/) > MIN_INDENTED_RATIO
    : computeMatchRatio(sample, /^[a-z_][\w.-]*:/) > MIN_IDENTIFIER_KEY_RATIO;
}

const getScalarKind = (text: string, isPlain: boolean): Kind =>
  isPlain && text.length < 100 && LITERAL.test(text) ? Kind.Literal : Kind.String;

class YamlParser {
  private readonly context: ParserContext;
  private readonly builder: DocumentBuilder;
  private readonly text: string;
  private readonly firstNode: number;
  /** Adds the nodes of the data. Comments and anchors go to `builder` directly, so that no alias repeats them. */
  private readonly expander: AliasExpander;
  /** For each open collection, the number of nodes to close at its end. */
  private readonly closeCounts: number[] = [];
  /** Comments and anchors are deferred to the next Object, because in an Array they would count as items. */
  private pendingAnnotations: (Cell & { key: string })[] = [];
  private pendingKey: Cell | undefined;
  private end = 0;
  /** For each key, the last Object that had a scalar with that key. */
  private readonly lastParentByKey = new Map<number, number>();
  private duplicateKeyCount = 0;

  constructor(context: ParserContext) {
    this.context = context;
    this.builder = context.builder;
    this.text = context.text;
    this.expander = new AliasExpander(context.builder, context.text.length);
    this.firstNode = context.builder.size;
  }

  parse(): boolean {
    const { builder } = this;
    const isMultiDocument = /\n---\s/.test(this.text.slice(Math.max(0, this.text.search(CONTENT))));
    if (isMultiDocument) builder.open(Kind.Array, '', 0);
    for (const events of streamYamlEvents(this.text))
      for (const event of events) if (!this.handleEvent(event)) return false;
    if (isMultiDocument) builder.close(this.end);
    this.advanceToOffset(this.text.length);
    for (const { start, end } of this.pendingAnnotations) addVerbatim(builder, Kind.Passage, this.text, start, end);
    return builder.size > this.firstNode;
  }

  private get isAtKeyPosition(): boolean {
    return this.closeCounts.length > 1 && !this.builder.isInArray && !this.pendingKey;
  }

  /** True for a chat transcript, or for records separated only by blank lines. Neither is a single mapping. */
  private get hasTooManyDuplicateKeys(): boolean {
    return (
      this.duplicateKeyCount > BASE_DUPLICATE_KEY_LIMIT + MAX_DUPLICATE_KEY_RATIO * (this.builder.size - this.firstNode)
    );
  }

  private handleEvent(event: Event): boolean {
    switch (event.type) {
      case EVENT_ID.DOCUMENT:
        this.closeCounts.push(0);
        return true;
      case EVENT_ID.POP:
        for (let count = this.closeCounts.pop()!; count > 0; count--) this.expander.close(this.end);
        return true;
      case EVENT_ID.SEQUENCE:
      case EVENT_ID.MAPPING: {
        if (this.isAtKeyPosition) return false;
        const { start, anchorStart, anchorEnd } = event;
        this.advanceToOffset(start);
        if (anchorStart >= 0) {
          this.expander.anchorNextNode(this.text.slice(anchorStart, anchorEnd));
          this.queueAnnotation('#anchor', anchorStart - 1, anchorEnd);
        }
        const tag = this.getTag(event);
        let key = this.consumeKey();
        if (tag) {
          this.expander.open(Kind.Object, event.tagStart, key);
          key = this.builder.internKey(tag);
        }
        this.expander.open(event.type === EVENT_ID.MAPPING ? Kind.Object : Kind.Array, start, key);
        this.closeCounts.push(tag ? 2 : 1);
        return true;
      }
      case EVENT_ID.ALIAS: {
        const { anchorStart, anchorEnd } = event;
        const name = this.text.slice(anchorStart, anchorEnd);
        this.advanceToOffset(anchorStart);
        this.handleAlias({ text: name, start: anchorStart - 1, end: anchorEnd });
        return true;
      }
      case EVENT_ID.SCALAR:
        // A document that is one scalar is prose, unless it is empty.
        if (this.closeCounts.length === 1) return event.valueEnd <= event.valueStart;
        this.handleScalar(event);
        return !this.hasTooManyDuplicateKeys;
    }
  }

  private handleScalar(event: ScalarEvent): void {
    const { context, text } = this;
    const start = Math.max(this.end, event.valueStart);
    const end = Math.max(start, event.valueEnd);
    const tag = this.getTag(event);
    const value = tag ? `${tag} ${getScalarValue(text, event)}` : getScalarValue(text, event);
    this.advanceToOffset(start);
    const isPlain = event.style === SCALAR_STYLE.PLAIN;
    if (event.anchorStart >= 0)
      this.expander.anchorScalar(text.slice(event.anchorStart, event.anchorEnd), getScalarKind(value, isPlain), value);
    if (this.isAtKeyPosition) return this.addValue({ text: value, start, end }, isPlain);
    const key = this.pendingKey ? this.builder.internKey(this.pendingKey.text) : NO_KEY;
    const isBase64 = tryAddBase64Text(context, value, start, end, key);
    if (!isBase64 && !isEmbeddedDocument(context, value.length))
      return this.addValue({ text: value, start, end }, isPlain);
    this.expander.recordScalar(Kind.String, value, this.consumeKey());
    this.end = end;
    if (isBase64) return;
    const embedded =
      event.style === SCALAR_STYLE.LITERAL_BLOCK && event.indent > 0
        ? replaceWithOffsets(text.slice(start, end), new RegExp(`^ {1,${event.indent}}`, 'gm'), () => '')
        : { text: value, mapOffset: (offset: number) => Math.floor((offset * (end - start)) / value.length) };
    addEmbeddedDocument(context, embedded.text, { start, end, key }, (offset) => start + embedded.mapOffset(offset));
  }

  private handleAlias(alias: Cell): void {
    if (this.isAtKeyPosition)
      return this.addValue({ ...alias, text: this.expander.resolveKeyAlias(alias.text) }, false);
    this.end = alias.end;
    this.expander.addAlias(alias, this.consumeKey());
  }

  private addValue(cell: Cell, isPlain: boolean): void {
    this.end = cell.end;
    if (this.isAtKeyPosition) {
      this.flushAnnotations();
      this.pendingKey = cell;
      return;
    }
    const key = this.consumeKey();
    this.expander.add(getScalarKind(cell.text, isPlain), cell, key);
    if (key !== NO_KEY && this.lastParentByKey.get(key) === this.builder.currentNode) this.duplicateKeyCount++;
    this.lastParentByKey.set(key, this.builder.currentNode);
    // A comment on the same line belongs to this record, not to the next one.
    if (this.text[cell.end] === '\n' || !/^["']? +#/.test(this.text.slice(cell.end, cell.end + 80))) return;
    if (this.text[cell.end - 1] === '\n' || !this.isAtKeyPosition) return;
    this.advanceToOffset(findLineEnd(this.text, cell.end));
    this.flushAnnotations();
  }

  private consumeKey(): number {
    const key = this.pendingKey;
    this.pendingKey = undefined;
    return key ? this.builder.internKey(key.text) : NO_KEY;
  }

  private getTag({ tagStart, tagEnd }: { tagStart: number; tagEnd: number }): string {
    return tagStart < 0 || this.text.startsWith('!!', tagStart) ? '' : this.text.slice(tagStart, tagEnd);
  }

  /** Advances to `offset` and collects the comments before it. Only indicators and comments occur between values. */
  private advanceToOffset(offset: number): void {
    const gap = offset - this.end > 2 ? this.text.slice(this.end, offset) : '';
    if (gap.includes('#')) {
      for (const { 0: comment, index } of gap.matchAll(COMMENTS)) {
        this.queueAnnotation(COMMENT_KEY, this.end + index, this.end + index + comment.length);
      }
    }
    this.end = Math.max(this.end, offset);
  }

  private queueAnnotation(key: string, start: number, end: number): void {
    this.pendingAnnotations.push({ key, text: this.text.slice(start, end), start, end });
  }

  private flushAnnotations(): void {
    if (this.pendingAnnotations.length === 0) return;
    for (const { key, text, start, end } of this.pendingAnnotations)
      this.builder.add(Kind.String, text, start, end, this.builder.internKey(key));
    this.pendingAnnotations = [];
  }
}
