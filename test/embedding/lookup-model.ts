// A real ONNX model with one Gather node: the state of each token is its row of a one-hot table.
import { PbfWriter } from 'pbf';

export const VOCABULARY = ['[UNK]', 'port', 'host', 'query', 'passage', 'порт'];

export const TOKENIZER = {
  added_tokens: [],
  normalizer: null,
  pre_tokenizer: { type: 'BertPreTokenizer' },
  post_processor: null,
  decoder: null,
  model: {
    type: 'WordPiece',
    unk_token: '[UNK]',
    continuing_subword_prefix: '##',
    vocab: Object.fromEntries(VOCABULARY.map((token, id) => [token, id])),
  },
};

/** Unused rows make the file large enough to test partial downloads. */
const ROW_COUNT = 10_000;
const [FLOAT, INT64] = [1, 7];

type Field = [fieldNumber: number, value: number | string | Uint8Array];

function encodeMessage(...fields: Field[]) {
  const writer = new PbfWriter();
  for (const [fieldNumber, value] of fields) {
    if (typeof value === 'number') writer.writeVarintField(fieldNumber, value);
    else writer.writeBytesField(fieldNumber, Buffer.from(value));
  }
  return Buffer.from(writer.finish());
}

const encodeValueInfo = (name: string, elementType: number, ...shape: Field[]) =>
  encodeMessage([1, name], [2, encodeMessage([1, encodeMessage([1, elementType], ...shape)])]);

const DYNAMIC_SHAPE = encodeMessage([1, encodeMessage([2, 'batch'])], [1, encodeMessage([2, 'length'])]);
const MASK_INPUT: Field = [11, encodeValueInfo('attention_mask', INT64, [2, DYNAMIC_SHAPE])];

/** The field numbers are those of onnx.proto. */
export function createLookupModel({ input = 'input_ids', output = 'last_hidden_state', hasMask = false } = {}) {
  const width = VOCABULARY.length;
  const table = new Float32Array(ROW_COUNT * width);
  VOCABULARY.forEach((_, id) => (table[id * width + id] = 1));
  const graph = encodeMessage(
    [1, encodeMessage([1, 'table'], [1, input], [2, output], [4, 'Gather'])],
    [2, 'lookup'],
    [5, encodeMessage([1, ROW_COUNT], [1, width], [2, FLOAT], [8, 'table'], [9, new Uint8Array(table.buffer)])],
    [11, encodeValueInfo(input, INT64)],
    ...(hasMask ? [MASK_INPUT] : []),
    [12, encodeValueInfo(output, FLOAT)],
  );
  return encodeMessage([1, 8], [7, graph], [8, encodeMessage([2, 17])]);
}
