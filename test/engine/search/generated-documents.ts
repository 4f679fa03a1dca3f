// Seeded documents for ranking tests: filler text, with sample texts inserted at random positions.
import { inferSchema, type DocumentSchema } from '../../../src-core/engine/schema/document-schema.ts';
import { getNodeAtOffset } from '../../../src-core/engine/schema/nodes.ts';
import { parseDocument } from '../../../src-core/formats/parse-document.ts';

export const SEEDS = [1, 2, 3];
export const DEFAULT_LENGTH = 300;
const ITEM_COUNT = 80;
/** Keeps samples outside each other's neighbor range. */
const MIN_SAMPLE_DISTANCE = 6;

export interface Sample {
  text: string;
  /** The length after padding with filler. */
  length?: number;
  /** The texts of the items that follow the sample. They are not part of the ranking that a test compares. */
  following?: string[];
  /** Inserted into the record's `url` field. */
  urlPath?: string;
}

export interface DocumentOptions {
  layout?: 'records' | 'messages' | 'prose';
  /** Texts of further items, to set document frequencies. */
  background?: string[];
}

export const createSchema = (text: string): DocumentSchema => inferSchema(parseDocument({ text, blockStarts: [0] }));

/** Returns a Lehmer generator of integers in [0, `bound`). */
function createRandomGenerator(seed: number) {
  let state = seed;
  return (bound: number) => (state = (state * 48_271) % 2_147_483_647) % bound;
}

const SYLLABLES = ['ba', 'de', 'ki', 'lo', 'mu', 'na', 'po', 'ri', 'tu', 'va'];

/** Pads `text` to exactly `length` characters. Filler words start with "z", and search terms must not. */
function padText(text: string, length: number, getRandomInteger: (bound: number) => number): string {
  let padded = text;
  while (padded.length < length) {
    padded += ' z';
    for (let count = 2 + getRandomInteger(3); count > 0; count--)
      padded += SYLLABLES[getRandomInteger(SYLLABLES.length)];
  }
  return `${padded
    .slice(0, length - 1)
    .trim()
    .padEnd(length - 1, 'z')}.`;
}

/** Returns a document that contains `samples` in order, and the index into `samples` of each of their units. */
export function generateDocument(
  seed: number,
  samples: Sample[],
  { layout = 'records', background = [] }: DocumentOptions,
) {
  const getRandomInteger = createRandomGenerator(seed);
  const createFillerItems = (count: number): Sample[] =>
    Array.from({ length: Math.max(0, count) }, () => ({ text: '' }));
  const items = samples.flatMap((sample) => [
    ...createFillerItems(MIN_SAMPLE_DISTANCE + getRandomInteger(MIN_SAMPLE_DISTANCE)),
    sample,
    ...(sample.following ?? []).map((text) => ({ text })),
  ]);
  items.push(...createFillerItems(MIN_SAMPLE_DISTANCE), ...background.map((text) => ({ text })));
  items.push(...createFillerItems(ITEM_COUNT - items.length));

  const texts = items.map(({ text, length = DEFAULT_LENGTH }) => padText(text, length, getRandomInteger));
  const hasUrls = samples.some(({ urlPath }) => urlPath);
  const records = items.map(({ urlPath = '' }, index) => ({
    [layout === 'messages' ? 'message' : 'notes']: texts[index],
    ...(hasUrls && { url: `https://example.org/${urlPath}/`.padEnd(80, 'z') }),
  }));
  const schema = createSchema(layout === 'prose' ? texts.join('\n\n') : JSON.stringify(records));

  const { document, units } = schema;
  const sampleIndexByUnit = new Map(
    samples.map((sample, index) => {
      const offset = document.text.indexOf(texts[items.indexOf(sample)]!);
      if (offset < 0) throw new Error(`samples[${index}] is not in the parsed document`);
      return [units.unitByNode[getNodeAtOffset(document, offset)]!, index];
    }),
  );
  return { schema, sampleIndexByUnit };
}
