// Runs statements in the calling process, without limits on time or memory. Only for statements and data of Winnow's own.
import { WinnowError } from '../../common/errors.ts';
import { SqlDatabase } from './database.ts';
import type { SqlEnvironment } from './execute.ts';
import { getTableHeader, iterateBatches } from './runner.ts';

export const IN_PROCESS_SQL: SqlEnvironment = {
  runSelect(request, tables) {
    const database = new SqlDatabase();
    for (const table of tables)
      for (const values of iterateBatches(table, Infinity)) database.insertRows(getTableHeader(table), values);
    return database.select(request);
  },
  openCatalog: (handle) => Promise.reject(new WinnowError('unknown-handle', `No result is stored as ${handle}.`)),
};
