// Clients reset "always allow" when a definition changes, so these depend on no setting but `definitions`.

export const INTENT_PARAMETER = {
  type: 'string',
  description:
    'What you need | 5-10 words the result would use, in its language. One need per line. To count, filter or rank, add a line of SQLite on table result. "all" to edit, summarise or export.',
} as const;

export const QUERY_TOOL = {
  name: 'winnow_query',
  description: 'Read what a [winnow wn_…] view left out.',
  inputSchema: {
    type: 'object',
    properties: {
      handle: { type: 'string' },
      sql: {
        type: 'string',
        description:
          'SQLite SELECT on table result, or on other handles to join. Text has line, text, heading. Has REGEXP, regexp_extract(text, pattern)',
      },
      intent: { type: 'string', description: 'A new question | likely words' },
      match: { type: 'string', description: 'Text or /regex/' },
      offset: { type: 'integer' },
      lines: { type: 'string', description: '10-80' },
      page: { type: 'integer', description: 'Exact original, from 1' },
    },
    required: ['handle'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
  // Claude Code otherwise defers the definition until the model searches for it.
  _meta: { 'anthropic/alwaysLoad': true },
} as const;

/** Replaces `QUERY_TOOL` in a `brief` listing. */
export const BRIEF_QUERY_TOOL = {
  ...QUERY_TOOL,
  description: `${QUERY_TOOL.description} Or pass tool for its unabridged definition.`,
  inputSchema: { type: 'object', properties: { tool: { type: 'string' }, ...QUERY_TOOL.inputSchema.properties } },
} as const;
