/** What Claude received. */
export type Decision = 'whole' | 'view' | 'table' | 'page' | 'query' | 'stopped';

export const REASONS = {
  'filtering-off': 'Filtering was off or paused',
  rule: 'This server or tool is set to pass through',
  script: 'No intent was given, and the caller may be a script that needs the exact result',
  small: 'The result was small',
  'server-error': 'The call failed, and Claude got the error',
  'not-text': 'The result was not text that Winnow filters',
  'may-be-written-back': 'A short file that Claude may write back',
  'whole-document-wanted': 'Claude wanted the whole document',
  'little-to-save': 'A view would have saved too little',
  'too-large-for-client': 'Too large for the client, so sent in pages',
  'every-record': 'Claude wanted every record, so they went as a compact table',
  intent: 'Kept what answers the intent',
  'inferred-intent': "Kept what fits the call's arguments",
  'no-intent': 'No question was given, so Claude got the shape and the first rows',
  'no-match': 'Nothing matched the intent, so Claude got the shape',
  'follow-up': 'Claude read more of a stored result',
  'bad-query': 'The follow-up could not be answered',
  'write-guard': 'Stopped once: Claude had seen only part of what it was about to change',
  placeholder: 'The call held a placeholder, which could overwrite a real secret',
  hidden: 'This tool is hidden',
  definition: 'The tool was listed in brief, so Claude got its full definition',
  'past-limit': 'The result was past the size that Winnow reads',
  'store-failed': 'The original could not be stored',
  'engine-away': 'The engine was away or did not answer in time',
  'engine-failed': 'Filtering failed',
} as const;

export type Reason = keyof typeof REASONS;
