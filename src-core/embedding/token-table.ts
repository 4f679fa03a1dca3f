// ONNX Runtime has no API that returns a weight, so the token embeddings are read from the model file.
import { PbfReader } from 'pbf';
import { WinnowError } from '../common/errors.ts';

/** Returns the sum of the embeddings of `tokenIds`, up to a constant factor. */
export type TokenTable = (tokenIds: number[]) => Float32Array;

interface Initializer {
  dimensions: number[];
  dataType?: number;
  rawData?: Uint8Array;
}

/** Field numbers and data types of onnx.proto. */
const FIELD = { graph: 7, initializer: 5, dimensions: 1, dataType: 2, rawData: 9 } as const;
const ARRAY_TYPES = { 1: Float32Array, 2: Uint8Array, 3: Int8Array, 10: Float16Array } as const;
const ZERO_POINT_SAMPLE_SIZE = 1_000_000;

function readInitializers(modelFile: Uint8Array): Initializer[] {
  const reader = new PbfReader(modelFile);
  const readTensorField = (field: number, tensor: Initializer): void => {
    if (field === FIELD.dimensions) reader.readPackedVarint(tensor.dimensions);
    else if (field === FIELD.dataType) tensor.dataType = reader.readVarint();
    else if (field === FIELD.rawData) tensor.rawData = reader.readBytes();
  };
  const readGraphField = (field: number, tensors: Initializer[]): void => {
    if (field === FIELD.initializer) tensors.push(reader.readMessage(readTensorField, { dimensions: [] }));
  };
  return reader.readFields<Initializer[]>((field, tensors) => {
    if (field === FIELD.graph) reader.readMessage(readGraphField, tensors);
  }, []);
}

/** The token table is the matrix with the most rows: exporters name it differently. */
export function readTokenTable(modelFile: Uint8Array): TokenTable {
  const [table] = readInitializers(modelFile)
    .filter(({ dimensions }) => dimensions.length === 2)
    .sort((a, b) => b.dimensions[0]! - a.dimensions[0]!);
  if (!table?.rawData || !Object.hasOwn(ARRAY_TYPES, table.dataType ?? 0)) {
    throw new WinnowError('model-unreadable', 'the ONNX file contains no table of float or 8-bit token embeddings');
  }
  // The copy is aligned, and lets the rest of `modelFile` be collected.
  const values = new ARRAY_TYPES[table.dataType as keyof typeof ARRAY_TYPES](new Uint8Array(table.rawData).buffer);
  const width = table.dimensions[1]!;
  // Embeddings have a mean near 0, so the mean of a quantized table is its zero point.
  const sample = values.subarray(0, ZERO_POINT_SAMPLE_SIZE);
  let total = 0;
  for (let index = 0; index < sample.length; index++) total += sample[index]!;
  const zeroPoint = values.BYTES_PER_ELEMENT === 1 ? Math.round(total / sample.length) : 0;

  return (tokenIds) => {
    const sum = new Float32Array(width);
    for (const id of tokenIds) {
      for (let column = 0; column < width; column++) sum[column]! += values[id * width + column]! - zeroPoint;
    }
    return sum;
  };
}
