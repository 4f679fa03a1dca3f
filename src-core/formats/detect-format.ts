import { detectCode } from './code/detect.ts';
import { parseDiff } from './code/diff.ts';
import { parseCode, parseNamedOrNumberedCode } from './code/source-code.ts';
import { parseConcatenatedFiles } from './concatenated-files.ts';
import { parseBase64 } from './data/base64.ts';
import { parseJson } from './data/json.ts';
import { parseNumberedRows } from './data/numbered-rows.ts';
import { parseToon } from './data/toon.ts';
import { parseEnvelope } from './envelope.ts';
import { parseYaml, isLikelyYaml } from './data/yaml.ts';
import { parseCommandOutput, parsePrefixedLog, detectCommandOutput, detectPrefixedLog } from './log.ts';
import { parseHtml } from './markup/html.ts';
import { parseXml } from './markup/xml.ts';
import type { FormatParser, ParserContext } from './parser-context.ts';
import { detectMarkdown } from './prose/detect.ts';
import { parseProse } from './prose/prose.ts';
import { detectOneLineGitLog, parseGitLog, parseOneLineGitLog } from './records/git-log.ts';
import { parseICalendar } from './records/icalendar.ts';
import { detectLabelledRecords, parseLabelledRecords } from './records/labelled-records.ts';
import { parseSnapshot } from './snapshot.ts';
import { parseAccessLog, detectAccessLog } from './tables/access-log.ts';
import { parseColumnOutput, detectColumnOutput } from './tables/column-output.ts';
import { parseCsv, detectCsv } from './tables/csv.ts';
import { TextSample } from './text-sample.ts';

interface ScoredFormat {
  parse: FormatParser;
  /** Returns the evidence for the format, from 0 to 1. It reads only `sample`, so its cost is bounded. */
  detect(sample: TextSample): number;
  /** The score at full evidence. It is higher the less likely a text of another format gives that evidence. */
  weight: number;
  /** The file extensions that add `HINT_SCORE`. */
  extensions?: RegExp;
}

const HINT_SCORE = 1;
const MARKDOWN_EXTENSION = /^(?:mdx?|markdown|rst)$/;

/** Parsers of formats with a signature or a strict grammar. Each rejects other texts from their first characters. */
const STRICT_PARSERS: FormatParser[] = [
  parseEnvelope,
  parseConcatenatedFiles,
  parseNumberedRows,
  parseToon,
  parseJson,
  parseBase64,
  parseSnapshot,
  parseNamedOrNumberedCode,
  parseGitLog,
  parseDiff,
  parseICalendar,
  parseHtml,
  parseXml,
];

/** Formats that a text can resemble by accident. They compete by score. */
const SCORED_FORMATS: ScoredFormat[] = [
  { parse: parseAccessLog, detect: detectAccessLog, weight: 1 },
  { parse: parseLabelledRecords, detect: detectLabelledRecords, weight: 0.98, extensions: MARKDOWN_EXTENSION },
  { parse: parseProse, detect: detectMarkdown, weight: 0.9, extensions: MARKDOWN_EXTENSION },
  { parse: parseColumnOutput, detect: detectColumnOutput, weight: 0.9 },
  { parse: parseOneLineGitLog, detect: detectOneLineGitLog, weight: 0.9 },
  { parse: parseCsv, detect: detectCsv, weight: 0.85, extensions: /^[ct]sv$/ },
  { parse: parseYaml, detect: ({ text }) => Number(isLikelyYaml(text)), weight: 0.8, extensions: /^ya?ml$/ },
  { parse: parsePrefixedLog, detect: detectPrefixedLog, weight: 0.7 },
  { parse: parseCode, detect: detectCode, weight: 0.7 },
  { parse: parseCommandOutput, detect: detectCommandOutput, weight: 0.4 },
];

/** Yields the parsers to try on `context.text`, best first. Scores are computed only if no strict parser accepts it. */
export function* rankParsers({ text, extension }: ParserContext): Generator<FormatParser, void> {
  yield* STRICT_PARSERS;
  const sample = new TextSample(text, extension);
  yield* SCORED_FORMATS.map((format) => ({
    parse: format.parse,
    score: format.detect(sample) * format.weight + (format.extensions?.test(extension) ? HINT_SCORE : 0),
  }))
    .filter(({ score }) => score > 0)
    .toSorted((a, b) => b.score - a.score)
    .map(({ parse }) => parse);
  yield parseProse;
}
