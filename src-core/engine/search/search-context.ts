import type { DocumentSchema } from '../schema/document-schema.ts';
import { findFieldMentions, type FieldMention } from './field-mentions.ts';
import { parseIntent, type ParsedIntent } from './intent.ts';
import { rankUnits, type Ranking } from './rank.ts';

/** One intent applied to one document: the input of the planner and of the view. */
export interface SearchContext {
  schema: DocumentSchema;
  question: ParsedIntent;
  mentions: FieldMention[];
  ranking: Ranking;
}

/** Expansion terms for an error query. The stop word between them prevents phrase terms. */
const ERROR_EXPANSION_TERMS = ['error', 'failed', 'failure', 'exception', 'fatal', 'warn'].join(' of ');

export function createSearchContext(schema: DocumentSchema, intent: string, extraExpansionTerms = ''): SearchContext {
  let question = parseIntent(intent, extraExpansionTerms);
  if (question.isErrorQuery) {
    question = parseIntent(intent, `${extraExpansionTerms} ${ERROR_EXPANSION_TERMS}`);
  }
  return {
    schema,
    question,
    mentions: findFieldMentions(schema, question),
    ranking: rankUnits(schema, question),
  };
}
