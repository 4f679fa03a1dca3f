import type { ReactNode } from 'react';
import type { ServerView } from '../../src-core/api/ipc-contract.ts';
import { USAGE_PERIOD_DAYS } from '../../src-core/api/history.ts';
import { getRule } from '../../src-core/api/settings.ts';
import { formatCompact, formatInteger } from '../format.ts';
import { useSaveSettings, useStatus } from '../shell/status.ts';
import { Switch } from '../ui/form.tsx';
import { Badge } from '../ui/notice.tsx';
import { formatLastCall } from './definition-rows.tsx';

const formatTokens = (tokens: number | undefined): string => (tokens === undefined ? '–' : formatInteger(tokens));

export function ToolTable({ server }: { server: ServerView }): ReactNode {
  const { settings } = useStatus();
  const saveSettings = useSaveSettings();
  const saveToolRules = (name: string, patch: object): void =>
    saveSettings({ servers: { [server.name]: { tools: { [name]: patch } } } });
  const isHidden = (name: string): boolean => settings.servers[server.name]?.tools?.[name]?.hidden === true;
  return (
    <table className="tool-table" aria-label={`Tools of ${server.name}`}>
      <thead>
        <tr>
          <th>Tool, over {USAGE_PERIOD_DAYS} days</th>
          <th className="numeric" title="Tokens in every conversation">
            Definition
          </th>
          <th className="numeric">Last used</th>
          <th className="numeric">Calls</th>
          <th className="numeric">Processed</th>
          <th className="numeric">Saved</th>
          <th className="numeric">Filter</th>
          <th className="numeric">Show</th>
        </tr>
      </thead>
      <tbody>
        {server.tools.map(({ name, filteredByDefault, usage, listedTokens, lastCalled }) => (
          <tr key={name}>
            <th scope="row">
              <span className="row">
                <span className={`truncate ${isHidden(name) ? 'muted' : ''}`} title={name}>
                  {name}
                </span>
                {usage?.costsMoreThanItSaves && <Badge tone="warning">Costs more than it saves</Badge>}
              </span>
            </th>
            <td className="numeric muted">
              {isHidden(name) ? <s>{formatTokens(listedTokens)}</s> : formatTokens(listedTokens)}
            </td>
            <td className="numeric muted">{lastCalled ? formatLastCall(lastCalled) : '–'}</td>
            <td className="numeric muted">{usage?.calls ? formatInteger(usage.calls) : '–'}</td>
            <td className="numeric muted">{usage?.calls ? formatCompact(usage.tokensProcessed) : '–'}</td>
            <td className={`numeric ${usage?.calls ? '' : 'muted'}`}>
              {usage?.calls ? formatCompact(usage.tokensSaved) : '–'}
            </td>
            <td className="numeric">
              <Switch
                label={`Filter ${name}`}
                checked={getRule(settings, server.name, name, 'filter') ?? filteredByDefault}
                disabled={isHidden(name)}
                onChange={(filter) => saveToolRules(name, { filter })}
              />
            </td>
            <td className="numeric">
              <Switch
                label={`Show ${name}`}
                checked={!isHidden(name)}
                onChange={(isShown) => saveToolRules(name, { hidden: isShown ? null : true })}
              />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
