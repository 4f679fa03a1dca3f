import { openDocument } from '../../../src-core/engine/lazy-document.ts';
import { executeStatement } from '../../../src-core/engine/sql/execute.ts';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';

export const openCatalog = (text: string) => openDocument({ text, blockStarts: [0] }).getCatalog();

/** Runs `sql` on `text`, and returns the output's cells and notes. */
export async function runSelect(text: string, sql: string) {
  const { rows, notes } = await executeStatement(sql, openCatalog(text), IN_PROCESS_SQL);
  return { rows: rows.map(({ cells }) => cells), notes };
}

export const selectRows = async (text: string, sql: string) => (await runSelect(text, sql)).rows;
