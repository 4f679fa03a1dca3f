// Expands YAML aliases and merge keys while the parser adds nodes.
import { type DocumentBuilder, MAX_DEPTH } from '../builder.ts';
import { Kind, NO_KEY } from '../document.ts';
import type { Cell } from '../tables/records.ts';

const MERGE_KEY = '<<';
/** Aliases may add this many characters, plus `EXPANSION_RATIO` times the text's length. */
const MIN_EXPANSION_LENGTH = 1_000_000;
const EXPANSION_RATIO = 4;
/** The characters that each node counts for besides its text. */
const NODE_LENGTH = 16;
const UNEXPANDED_NOTE =
  'Some YAML aliases are too large to expand and remain as *name, so their records lack the inherited values.';

/** An anchored value. Aliases share it, so its memory does not grow with its expanded `length`. */
interface Value {
  kind: Kind;
  text: string;
  members: { key: number; value: Value }[];
  length: number;
  height: number;
}

interface Frame {
  key: number;
  /** Set inside an anchored collection. */
  value: Value | undefined;
  anchor: string | undefined;
  /** The index in `memberKeys` of the collection's first member. */
  firstMemberIndex: number;
  merges?: { value: Value; alias: Cell }[];
}

const createValue = (kind: Kind, text = ''): Value => ({
  kind,
  text,
  members: [],
  length: NODE_LENGTH + text.length,
  height: 1,
});

export class AliasExpander {
  private readonly builder: DocumentBuilder;
  private readonly valuesByAnchor = new Map<string, Value>();
  private readonly frames: Frame[] = [];
  /** The keys of the members of all open collections. */
  private readonly memberKeys: number[] = [];
  private pendingAnchor: string | undefined;
  private remainingLength: number;

  constructor(builder: DocumentBuilder, textLength: number) {
    this.builder = builder;
    this.remainingLength = MIN_EXPANSION_LENGTH + EXPANSION_RATIO * textLength;
  }

  /** Until that collection closes, `name` is undefined, so a recursive alias is not expanded. */
  anchorNextNode(name: string): void {
    this.valuesByAnchor.delete((this.pendingAnchor = name));
  }

  anchorScalar(name: string, kind: Kind, text: string): void {
    this.valuesByAnchor.set(name, createValue(kind, text));
  }

  open(kind: Kind, start: number, key: number): void {
    const { frames, pendingAnchor: anchor } = this;
    this.builder.open(kind, '', start, key);
    const value = anchor !== undefined || frames.at(-1)?.value ? createValue(kind) : undefined;
    frames.push({ key, value, anchor, firstMemberIndex: this.memberKeys.length });
    this.pendingAnchor = undefined;
  }

  close(end: number): void {
    const frame = this.frames.at(-1)!;
    if (frame.merges) this.addInheritedMembers(frame);
    this.frames.pop();
    this.memberKeys.length = frame.firstMemberIndex;
    this.builder.close(end);
    if (frame.anchor !== undefined) this.valuesByAnchor.set(frame.anchor, frame.value!);
    this.recordMember(frame.key, frame.value);
  }

  add(kind: Kind, { text, start, end }: Cell, key: number): void {
    this.builder.add(kind, text, start, end, key);
    this.recordScalar(kind, text, key);
  }

  /** Registers a scalar whose nodes the caller has added. */
  recordScalar(kind: Kind, text: string, key: number): void {
    this.recordMember(key, this.frames.at(-1)?.value && createValue(kind, text));
  }

  resolveKeyAlias(name: string): string {
    const value = this.valuesByAnchor.get(name);
    return value?.text && this.tryReserve(value) ? value.text : `*${name}`;
  }

  /** `alias.text` is the anchor's name. Each added node has the span of the alias. */
  addAlias(alias: Cell, key: number): void {
    const { builder, frames } = this;
    const value = this.valuesByAnchor.get(alias.text);
    const isExpandable = value !== undefined && this.tryReserve(value);
    // A merge key's value is one alias or a sequence of them.
    const isInSequence = key === NO_KEY;
    const isMerge = builder.keys[isInSequence ? (frames.at(-1)?.key ?? NO_KEY) : key] === MERGE_KEY;
    if (isExpandable && !isMerge) {
      this.addExpansion(value, alias, key);
      return this.recordMember(key, value);
    }
    if (isExpandable && value.kind === Kind.Object)
      (frames.at(isInSequence ? -2 : -1)!.merges ??= []).push({ value, alias });
    this.add(Kind.String, { ...alias, text: `*${alias.text}` }, key);
  }

  /** A mapping's own keys override the merged ones, and an earlier alias overrides a later one. */
  private addInheritedMembers({ merges, firstMemberIndex }: Frame): void {
    const definedKeys = new Set(this.memberKeys.slice(firstMemberIndex));
    for (const { value, alias } of merges!) {
      for (const member of value.members) {
        if (definedKeys.has(member.key)) continue;
        definedKeys.add(member.key);
        this.addExpansion(member.value, alias, member.key);
        this.recordMember(member.key, member.value);
      }
    }
  }

  private addExpansion({ kind, text, members }: Value, alias: Cell, key: number): void {
    const { builder } = this;
    if (members.length === 0) return void builder.add(kind, text, alias.start, alias.end, key);
    builder.open(kind, '', alias.start, key);
    for (const member of members) this.addExpansion(member.value, alias, member.key);
    builder.close(alias.end);
  }

  private recordMember(key: number, value: Value | undefined): void {
    if (key !== NO_KEY) this.memberKeys.push(key);
    const parent = this.frames.at(-1)?.value;
    if (!parent || !value) return;
    parent.members.push({ key, value });
    parent.length += value.length;
    parent.height = Math.max(parent.height, value.height + 1);
  }

  private tryReserve({ length, height }: Value): boolean {
    const isWithinLimits = length <= this.remainingLength && this.builder.depth + height < MAX_DEPTH;
    if (isWithinLimits) this.remainingLength -= length;
    else this.builder.addNote(UNEXPANDED_NOTE);
    return isWithinLimits;
  }
}
