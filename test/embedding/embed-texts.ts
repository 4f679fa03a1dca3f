import type { Encoder } from '../../src-core/embedding/encoder.ts';
import type { TextRole } from '../../src-core/embedding/model-config.ts';

/** Returns the vectors in the order of `texts`. */
export async function embedTexts(encoder: Encoder, texts: string[], role: TextRole = 'passage') {
  const batches = await Array.fromAsync(encoder.embedInputs(texts.map((text) => encoder.tokenizeText(text, role))));
  const vectors = new Map(batches.flatMap((batch) => [...batch]));
  return texts.map((_, index) => vectors.get(index)!);
}
