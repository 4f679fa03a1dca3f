import type { ReactNode } from 'react';
import { USAGE_PERIOD_DAYS, USAGE_PERIOD_MS } from '../../src-core/api/history.ts';
import type { ServerTool, ServerView } from '../../src-core/api/ipc-contract.ts';
import type { DefinitionMode, ServerRules } from '../../src-core/api/settings.ts';
import { formatCompact, formatCount, formatDate, formatInteger, formatTime, isToday } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { SegmentedControl } from '../ui/form.tsx';
import { ListRow } from '../ui/page.tsx';

const MODE_LABELS: Record<DefinitionMode, string> = { brief: 'Brief', compact: 'Compact', full: 'Full' };
const MODE_DESCRIPTIONS: Record<DefinitionMode, string> = {
  brief: 'One sentence and the arguments of each tool. Claude gets the rest when it needs it.',
  compact: 'Leaves out only what cannot matter.',
  full: 'As the server wrote them.',
};

const sumTokens = (tools: ServerTool[], key: 'listedTokens' | 'originalTokens'): number =>
  tools.reduce((sum, tool) => sum + (tool[key] ?? 0), 0);

const isUnused = ({ lastCalled = 0 }: ServerTool): boolean => lastCalled < Date.now() - USAGE_PERIOD_MS;

export const formatLastCall = (time: number): string => (isToday(time) ? formatTime(time) : formatDate(time));

export const listVisibleTools = ({ tools }: ServerView, rules: ServerRules): ServerTool[] =>
  tools.filter(({ name }) => !rules.tools?.[name]?.hidden);

function computeListedTokens(server: ServerView, rules: ServerRules): number {
  const visibleTools = listVisibleTools(server, rules);
  return visibleTools.length === 0 ? 0 : sumTokens(visibleTools, 'listedTokens') + server.queryToolTokens;
}

/** Returns undefined until the server's definitions have been measured. */
export function formatDefinitionCost(server: ServerView, rules: ServerRules): string | undefined {
  if (sumTokens(server.tools, 'originalTokens') === 0) return undefined;
  return `${formatCompact(computeListedTokens(server, rules))} tokens a conversation`;
}

interface Props {
  server: ServerView;
  rules: ServerRules;
  onSave: (patch: object) => void;
}

export function DefinitionRows({ server, rules, onSave }: Props): ReactNode {
  const { name, tools } = server;
  const mode = rules.definitions ?? 'compact';
  const visibleTools = listVisibleTools(server, rules);
  const unusedTools = visibleTools.filter(isUnused);
  const originalTokens = sumTokens(tools, 'originalTokens');
  const saveHidden = (selectedTools: ServerTool[], hidden: true | null): void =>
    onSave({ tools: Object.fromEntries(selectedTools.map((tool) => [tool.name, { hidden }])) });
  const hiddenTools = tools.filter((tool) => !visibleTools.includes(tool));

  return (
    <>
      <ListRow title="Tool definitions" description={`${MODE_DESCRIPTIONS[mode]} Restart the client after a change.`}>
        <SegmentedControl
          label={`Definitions of ${name}`}
          options={MODE_LABELS}
          value={mode}
          onChange={(definitions) => onSave({ definitions: definitions === 'compact' ? null : definitions })}
        />
      </ListRow>
      {tools.length > 0 && (
        <ListRow
          title={
            originalTokens === 0
              ? 'Tools that Claude sees'
              : `${formatInteger(computeListedTokens(server, rules))} tokens in every conversation, ${formatInteger(originalTokens)} without Winnow`
          }
          description={`As last listed. A hidden tool costs nothing and cannot be called. Unused means no call in ${USAGE_PERIOD_DAYS} days.`}
        >
          {hiddenTools.length > 0 && <Button onClick={() => saveHidden(hiddenTools, null)}>Show all</Button>}
          {unusedTools.length > 0 && (
            <Button onClick={() => saveHidden(unusedTools, true)}>
              Hide {formatCount(unusedTools.length, 'unused tool')}
            </Button>
          )}
        </ListRow>
      )}
    </>
  );
}
