export const sumValues = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const formatPercent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(1)}%`;

/** Formats `rows` as a Markdown table for the docs. */
export function formatTable(rows: Record<string, string | number>[]) {
  const columns = Object.keys(rows[0] ?? {}).map((heading, index) => {
    const cells = [heading, ...rows.map((row) => row[heading]!.toLocaleString('en-US'))];
    const width = Math.max(...cells.map((cell) => cell.length));
    const padded = cells.map((cell) => (index === 0 ? cell.padEnd(width) : cell.padStart(width)));
    return padded.toSpliced(1, 0, index === 0 ? '-'.repeat(width) : ':'.padStart(width, '-'));
  });
  return (columns[0] ?? []).map((_, line) => `| ${columns.map((cells) => cells[line]).join(' | ')} |`).join('\n');
}
