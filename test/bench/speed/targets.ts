/** One row of the table of targets. */
export interface TargetResult {
  metric: string;
  target: string;
  measured: string;
  isMet: boolean;
}

/** The result of one part of the benchmark. `details` is Markdown. */
export interface Report {
  targets: TargetResult[];
  details?: string;
}

export function computeQuantile(values: number[], fraction: number) {
  return values.toSorted((x, y) => x - y)[Math.ceil(fraction * values.length) - 1]!;
}

export const computeMedian = (values: number[]) => computeQuantile(values, 0.5);

/** Measures `subjects` round-robin, so that system load affects all equally. Returns the median of each. */
export async function measureInterleaved<T>(subjects: T[], rounds: number, measure: (subject: T) => Promise<number[]>) {
  const times = subjects.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, subject] of subjects.entries()) times[index]!.push(...(await measure(subject)));
  }
  return times.map(computeMedian);
}

export const formatNumber = (value: number) =>
  value.toLocaleString('en-US', { maximumFractionDigits: Math.abs(value) < 1 ? 2 : Math.abs(value) < 30 ? 1 : 0 });

export function checkLimit(metric: string, limit: number, unit: string, value: number): TargetResult {
  return {
    metric,
    target: `${formatNumber(limit)}${unit}`,
    measured: `${formatNumber(value)}${unit}`,
    isMet: value <= limit,
  };
}

/** Checks named `values` against one `limit`. Reports their range and the names that exceed it. */
export function checkLimitForEach(
  metric: string,
  limit: number,
  unit: string,
  values: [string, number][],
): TargetResult[] {
  if (values.length === 0) return [];
  const numbers = values.map(([, value]) => value);
  const worst = checkLimit(metric, limit, unit, Math.max(...numbers));
  if (values.length === 1) return [worst];
  const exceedingNames = values.filter(([, value]) => value > limit).map(([name]) => name);
  const range = `${formatNumber(Math.min(...numbers))} to ${worst.measured}`;
  return [{ ...worst, measured: worst.isMet ? range : `${range}; over: ${exceedingNames.join(', ')}` }];
}
