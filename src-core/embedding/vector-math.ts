/** Keeps two sums, since each addition to one sum must wait for the previous one. */
export function computeDotProduct(a: Float32Array, b: Float32Array): number {
  let evenSum = a.length % 2 === 1 ? a.at(-1)! * b.at(-1)! : 0;
  let oddSum = 0;
  for (let index = 1; index < a.length; index += 2) {
    evenSum += a[index - 1]! * b[index - 1]!;
    oddSum += a[index]! * b[index]!;
  }
  return evenSum + oddSum;
}

export const computeNorm = (vector: Float32Array): number => Math.sqrt(computeDotProduct(vector, vector)) || 1;

export function addScaledVector(sum: Float32Array, addend: Float32Array, scale: number): void {
  for (let index = 0; index < sum.length; index++) sum[index]! += addend[index]! * scale;
}

const computeMean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Returns the z-score of each value. `epsilon` is added to the standard deviation. */
export function computeZScores(values: number[], epsilon: number = 1e-9): number[] {
  const mean = computeMean(values);
  const standardDeviation = Math.sqrt(computeMean(values.map((value) => (value - mean) ** 2))) + epsilon;
  return values.map((value) => (value - mean) / standardDeviation);
}
