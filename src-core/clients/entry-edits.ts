// Each edit has an exact inverse that needs only the text, so disconnecting depends on no backup or record.
import type { Span } from '../api/call.ts';
import {
  getSeparatorBefore,
  applyEdits,
  createInsertion,
  detectLineEnd,
  removeItem,
  removeMember,
  splitKey,
  type ConfigDocument,
  type Edit,
  type Member,
} from './config/format.ts';

/** A JSON string literal is also a valid TOML string. */
export const quoteString = (text: string): string => JSON.stringify(text);
export const formatStringArray = (items: string[]): string => `[${items.map(quoteString).join(', ')}]`;
export const getSourceText = ({ text }: ConfigDocument, { start, end }: Span): string => text.slice(start, end);

function getCommandMembers(document: ConfigDocument, path: string[]): { command: Member; args: Member | undefined } {
  const command = document.findMember([...path, 'command']);
  if (!command) throw new Error(`No command at ${path.join('.')}`);
  return { command, args: document.findMember([...path, 'args']) };
}

/** Inserts `key` after `member`, in the same layout. `parentKey` renames the parent in a dotted TOML key. */
export function insertSibling(
  { text }: ConfigDocument,
  member: Member,
  key: string,
  valueSource: string,
  parentKey?: string,
): Edit {
  const label = text.slice(member.key.start, member.value.start);
  const parts = splitKey(label, { start: 0, end: member.key.end - member.key.start }).toReversed();
  const renames = [key, parentKey].flatMap((name, index) => {
    const part = parts[index];
    if (!part || name === undefined) return [];
    const quote = /["']/.exec(label.charAt(part.start))?.[0] ?? '';
    return { ...part, text: `${quote}${name}${quote}` };
  });
  const gap = getSeparatorBefore(text, member.key.start);
  const separator = member.isLineDelimited ? gap.replace(/^ $/, detectLineEnd(text)) : `,${gap}`;
  return createInsertion(member.value.end, separator + applyEdits(label, renames) + valueSource);
}

export function replaceCommand(document: ConfigDocument, path: string[], program: string): Edit[] {
  return [{ ...getCommandMembers(document, path).command.value, text: quoteString(program) }];
}

/** Moves the command's source text to the start of `args`, after `options`. */
export function wrapEntry(document: ConfigDocument, path: string[], launcher: string, options: string[]): Edit[] {
  const { text } = document;
  const { command, args } = getCommandMembers(document, path);
  const leadingArgs = [...options.map(quoteString), getSourceText(document, command.value)];
  const edits = replaceCommand(document, path, launcher);

  if (!args) return [...edits, insertSibling(document, command, 'args', `[${leadingArgs.join(', ')}]`)];
  const [first] = args.items;
  if (!first) return [...edits, createInsertion(args.value.start + 1, leadingArgs.join(', '))];
  const separator = `,${getSeparatorBefore(text, first.start)}`;
  return [...edits, createInsertion(first.start, leadingArgs.join(separator) + separator)];
}

/** `commandIndex` is the index of the original command in `args`. */
export function unwrapEntry(document: ConfigDocument, path: string[], commandIndex: number, dropArgs: boolean): Edit[] {
  const { text } = document;
  const { command, args } = getCommandMembers(document, path);
  const original = args?.items[commandIndex];
  if (!args || !original) throw new Error(`No original command at ${path.join('.')}`);
  const restore = { ...command.value, text: getSourceText(document, original) };
  if (dropArgs) return [restore, ...removeMember(text, args)];
  const leadingArgs = args.items.slice(0, commandIndex + 1);
  return [restore, ...leadingArgs.flatMap((item) => removeItem(text, item))];
}
