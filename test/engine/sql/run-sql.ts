import { openDocument } from '../../../src-core/engine/lazy-document.ts';
import { executeStatement } from '../../../src-core/engine/sql/execute.ts';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';

/** `content` is a result's text, or a value that is sent as JSON. */
export async function runSql(content: unknown, sql: string) {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  const result = await executeStatement(sql, openDocument({ text, blockStarts: [0] }).getCatalog(), IN_PROCESS_SQL);
  return { ...result, names: result.columns.map(({ name }) => name), cells: result.rows.map(({ cells }) => cells) };
}

export const selectRows = async (content: unknown, sql: string) => (await runSql(content, sql)).cells;

export const countWhere = async (content: unknown, condition: string) =>
  Number((await selectRows(content, `SELECT count(*) FROM result WHERE ${condition}`))[0]![0]);

export const createColumn = (name: string, values: unknown[]) => values.map((value, id) => ({ id, [name]: value }));
