import { expect, test } from 'vitest';
import { formatPath } from '../../../src-core/engine/schema/paths.ts';
import { findFieldMentions } from '../../../src-core/engine/search/field-mentions.ts';
import { parseIntent } from '../../../src-core/engine/search/intent.ts';
import { createSchema } from './generated-documents.ts';

/** Returns the mentioned paths among `dottedPaths` by descending score, for an object with its keys in that order. */
function rankFields(intent: string, dottedPaths: string[]) {
  const root = {};
  for (const dottedPath of dottedPaths) {
    let parent: Record<string, object> = root;
    for (const key of dottedPath.split('.')) parent = (parent[key] ??= {}) as typeof parent;
  }
  return findFieldMentions(createSchema(JSON.stringify(root)), parseIntent(intent))
    .map(({ path }) => formatPath(path))
    .filter((dottedPath) => dottedPaths.includes(dottedPath));
}

test.each<[string, string, string[]]>([
  ['an identifier above a word', 'owner of due_date', ['due_date', 'owner']],
  ['a question term above an expansion term', 'owner | vendor', ['owner', 'vendor']],
  ['a question term above an expansion term within a name', 'owner | vendor', ['owner_code', 'vendor_code']],
  ['an exact expansion term above a synonym', 'status | vendor', ['vendor', 'state']],
  [
    'an exact expansion term above a name that relies on a synonym',
    'order of status | vendor',
    ['vendor', 'order_state'],
  ],
  [
    'an expansion term that contains a question term above one that does not',
    'owner | owner_code of vendor',
    ['owner', 'owner_code', 'vendor'],
  ],
  ['a whole term above a subword', 'vendor_region of owner', ['owner_code', 'vendor_code']],
  ['a term above its synonym', 'status', ['status_code', 'state_code']],
  ['a term above a partial match', 'resolved', ['resolved_code', 'resolutiondate_code']],
  ['a name with a filler word above one with an unmatched word', 'restarts', ['restartCount', 'restartPolicy']],
  ['an exact name above one matched word by word', 'owner of vendor', ['owner', 'vendor_owner']],
  [
    'a field by its distance from a mentioned ancestor',
    'city of vendor',
    ['order.vendor.city', 'vendor.office.city', 'buyer.city'],
  ],
  [
    'an exact name above a partial one under a mentioned ancestor',
    'city of vendor',
    ['buyer.city', 'vendor.city_code'],
  ],
])('ranks %s', (_, intent, expected) => {
  // A tie keeps the document order, so it fails one of the two.
  expect(rankFields(intent, expected)).toEqual(expected);
  expect(rankFields(intent, expected.toReversed())).toEqual(expected);
});

test('omits fields that no term matches', () => {
  expect(rankFields('owner', ['vendor', 'owner', 'owner.city'])).toEqual(['owner']);
});
