// iCalendar (RFC 5545). ical.js reports no source offsets, which every node needs, so content lines are read here.
import type { DocumentBuilder } from '../builder.ts';
import { Kind } from '../document.ts';
import { Lines } from '../lines.ts';
import type { ParserContext } from '../parser-context.ts';
import { addLines } from '../verbatim.ts';

const CALENDAR_START = /^BEGIN:V(?:CALENDAR|EVENT|TODO)$/m;
const MAX_PREAMBLE_LENGTH = 500;
const CONTENT_LINE = /^([A-Za-z][\w-]{0,100})((?:;[\w-]{1,100}=(?:"[^"]{0,2000}"|[^";:]){0,2000}){0,30}):/;
const PARAMETER = /;([\w-]+)=((?:"[^"]*"|[^";])*)/g;
/** Each occurrence of these is an Object with its parameters, since a component may have several. */
const REPEATABLE_PROPERTY = /^(?:ATTENDEE|ATTACH)$/;
const RECURRENCE_NOTE = 'A recurring event is one record: its RRULE is not expanded.';
const LOCAL_TIME_NOTE = 'A time with a TZID is compared as written, in its own time zone.';

/** Adds one Object, whose components are repeated keys. Several calendars are merged, so their events are one list. */
export function parseICalendar({ builder, text }: ParserContext): string | undefined {
  const calendarStart = CALENDAR_START.exec(text.slice(0, 2 * MAX_PREAMBLE_LENGTH))?.index ?? Infinity;
  const preamble = text.slice(0, Math.min(calendarStart, MAX_PREAMBLE_LENGTH));
  if (calendarStart > MAX_PREAMBLE_LENGTH || /^(?:```|#+ )|["'`<]/m.test(preamble)) return undefined;
  const lines = new Lines(text);
  const first = preamble.split('\n').length - 1;
  addLines(builder, Kind.Passage, lines, 0, first);
  builder.open(Kind.Object, '', calendarStart);
  const components: string[] = [];
  const notes = new Set<string>();
  for (let line = first, stop; line < lines.count; line = lines.skipBlankLines(stop)) {
    for (stop = line + 1; /^[ \t]/.test(lines.getPrefix(stop));) stop++;
    const [start, end] = [lines.getStart(line), lines.getEnd(stop - 1)];
    const content = text.slice(start, end).replace(/\n[ \t]/g, '');
    const [prefix = '', name = '#text', parameters = ''] = CONTENT_LINE.exec(content) ?? [];
    const value = content.slice(prefix.length);
    if ((name === 'BEGIN' || name === 'END') && value === 'VCALENDAR') continue;
    if (name === 'BEGIN') {
      components.push(value);
      builder.open(Kind.Object, '', start, builder.internKey(value));
    } else if (name === 'END' && components.at(-1) === value) {
      components.pop();
      builder.close(end);
    } else {
      if (name === 'RRULE' && components[0] !== 'VTIMEZONE') notes.add(RECURRENCE_NOTE);
      if (parameters.includes(';TZID=')) notes.add(LOCAL_TIME_NOTE);
      addProperty(builder, { name, parameters, value, start, valueStart: start + prefix.length, end });
    }
  }
  if (components.length > 0)
    notes.add(`The calendar is cut off inside a ${components[0]!.slice(0, 20).toWellFormed()}.`);
  for (let depth = components.length; depth >= 0; depth--) builder.close(text.length);
  for (const note of notes) builder.addNote(note);
  return 'iCalendar';
}

interface Property {
  name: string;
  parameters: string;
  value: string;
  start: number;
  valueStart: number;
  end: number;
}

/** A parameter is the field `NAME.PARAMETER`, such as `DTSTART.TZID`. */
function addProperty(builder: DocumentBuilder, { name, parameters, value, start, valueStart, end }: Property): void {
  const isObject = REPEATABLE_PROPERTY.test(name);
  if (isObject) builder.open(Kind.Object, '', start, builder.internKey(name));
  const text = value.replace(/\\([\\;,nN])/g, (_, character: string) => (/n/i.test(character) ? '\n' : character));
  builder.add(Kind.String, text, valueStart, end, builder.internKey(isObject ? 'value' : name));
  for (const [, key, parameterValue] of parameters.matchAll(PARAMETER)) {
    const keyId = builder.internKey(isObject ? key! : `${name}.${key}`);
    builder.add(Kind.String, parameterValue!.replaceAll('"', ''), start, valueStart, keyId);
  }
  if (isObject) builder.close(end);
}
