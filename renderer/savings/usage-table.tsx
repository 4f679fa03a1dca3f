import type { ReactNode } from 'react';
import type { ServerUsage } from '../../src-core/api/history.ts';
import { formatCompact } from '../format.ts';

const MAX_ROW_COUNT = 5;

export function UsageTable({ title, rows }: { title: string; rows: (ServerUsage & { tool?: string })[] }): ReactNode {
  return (
    <div className="card">
      <table aria-label={title}>
        <thead>
          <tr>
            <th className="usage-title">{title}</th>
            <th className="numeric">Processed</th>
            <th className="numeric">Saved</th>
          </tr>
        </thead>
        <tbody>
          {rows
            .filter(({ calls }) => calls > 0)
            .slice(0, MAX_ROW_COUNT)
            .map(({ server, tool, tokensProcessed, tokensSaved }) => (
              <tr key={JSON.stringify([server, tool])}>
                <th scope="row" className="truncate" title={tool ? `${tool} of ${server}` : server}>
                  {tool ?? server} {tool && <span className="muted small">{server}</span>}
                </th>
                <td className="numeric muted">{formatCompact(tokensProcessed)}</td>
                <td className="numeric">{formatCompact(tokensSaved)}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
