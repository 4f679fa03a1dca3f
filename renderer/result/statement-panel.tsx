import { Download, Play, Table2 } from 'lucide-react';
import { memo, useState, type ReactNode } from 'react';
import {
  MAX_CSV_MEGABYTES,
  MAX_CSV_ROW_COUNT,
  type CsvExport,
  type StatementPreview,
  type TableDescription,
} from '../../src-core/api/statement.ts';
import { useIpcMutation, useIpcQuery } from '../api.ts';
import { formatInteger } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { Form } from '../ui/form.tsx';
import { ErrorNotice, Notice } from '../ui/notice.tsx';
import { EmptyState, QueryBoundary } from '../ui/states.tsx';
import { showToast } from '../ui/toasts.tsx';
import { MultilineInput } from './multiline-input.tsx';
import './statement.css';

const CSV_LIMIT_TEXT = `CSV holds up to ${formatInteger(MAX_CSV_ROW_COUNT)} rows or ${MAX_CSV_MEGABYTES} MB`;

const formatRowCount = (count: number): string => `${formatInteger(count)} ${count === 1 ? 'row' : 'rows'}`;

export function StatementPanel({ handle, initialSql }: { handle: string; initialSql: string }): ReactNode {
  const [sql, setSql] = useState(initialSql);
  const tables = useIpcQuery('listTables', { handle });
  const run = useIpcMutation('runStatement', { inlineError: true });
  return (
    <div className="statement-panel">
      <div className="pane">
        <header className="row">
          <h3>Columns</h3>
        </header>
        <section className="table-list" aria-label="Columns">
          <QueryBoundary query={tables}>
            {(descriptions) =>
              descriptions.map((table, index) => <TableColumns key={index} table={table} isMainTable={index === 0} />)
            }
          </QueryBoundary>
        </section>
      </div>
      <div className="statement-main">
        <Form onSubmit={() => run.mutate({ handle, sql })}>
          <MultilineInput aria-label="Statement" className="statement-editor" value={sql} onChange={setSql} />
          <Button type="submit" icon={Play} busy={run.isPending} disabled={!sql.trim()}>
            Run
          </Button>
        </Form>
        <ErrorNotice error={run.error} />
        {run.data && <StatementOutput handle={handle} sql={run.variables.sql} output={run.data} />}
        {run.isIdle && (
          <EmptyState icon={Table2} title="Query this result">
            Write one SQLite SELECT statement. It is not sent to Claude.
          </EmptyState>
        )}
      </div>
    </div>
  );
}

function TableColumns({ table, isMainTable }: { table: TableDescription; isMainTable: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(isMainTable);
  const { name, rowCount, columns, columnCount } = table;
  return (
    <details open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <code>{name}</code> <span className="muted small">{formatRowCount(rowCount)}</span>
      </summary>
      {isOpen && (
        <ul aria-label={name}>
          {columns.map((column) => (
            <li key={column.name}>
              <code>{column.name}</code> <span className="muted small">{column.type}</span>
            </li>
          ))}
          {columnCount > columns.length && (
            <li className="muted small">and {formatInteger(columnCount - columns.length)} more</li>
          )}
        </ul>
      )}
    </details>
  );
}

function describeExport({ path, savedRowCount, rowCount, truncatedCellCount }: CsvExport & { path: string }): string {
  const rows = `${savedRowCount < rowCount ? `the first ${formatInteger(savedRowCount)} of ` : ''}${formatRowCount(rowCount)}`;
  const truncation = truncatedCellCount > 0 ? `, with ${formatInteger(truncatedCellCount)} long values cut,` : '';
  return `Saved ${rows}${truncation} to ${path}`;
}

interface StatementOutputProps {
  handle: string;
  /** The statement that produced `output`. The editor may hold another by now. */
  sql: string;
  output: StatementPreview;
}

// Memoized, so that typing in the editor does not render the table again.
const StatementOutput = memo(function StatementOutput({ handle, sql, output }: StatementOutputProps): ReactNode {
  const save = useIpcMutation('saveCsv');
  const { columnNames, rows, rowCount, notes } = output;
  const isPartial = rows.length < rowCount;
  return (
    <>
      {notes.length > 0 && <Notice>{notes.join('\n')}</Notice>}
      <div className="pane statement-output">
        <header className="row">
          <h3>{`${isPartial ? `First ${formatInteger(rows.length)} of ` : ''}${formatRowCount(rowCount)}`}</h3>
          <span className="muted small grow truncate">{isPartial && CSV_LIMIT_TEXT}</span>
          <Button
            variant="ghost"
            icon={Download}
            busy={save.isPending}
            onClick={() =>
              save.mutate({ handle, sql }, { onSuccess: (saved) => saved && showToast(describeExport(saved)) })
            }
          >
            Save as CSV…
          </Button>
        </header>
        {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- a scrollable region must be focusable */}
        <section tabIndex={0} aria-label="Output">
          <table>
            <thead>
              <tr>
                {columnNames.map((name, index) => (
                  <th key={index} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((cells, rowIndex) => (
                <tr key={rowIndex}>
                  {cells.map((cell, index) => (
                    <td key={index} title={cell ?? undefined}>
                      {cell ?? <i className="muted">NULL</i>}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      </div>
    </>
  );
});
