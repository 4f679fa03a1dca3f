import { describe, expect, it } from 'vitest';
import { DocumentBuilder, FormatMismatchError, MAX_DEPTH } from '../../src-core/formats/builder.ts';
import { Kind } from '../../src-core/formats/document.ts';
import { formatOutline } from './document-helpers.ts';

describe('DocumentBuilder.tryParse', () => {
  it.each<[string, (builder: DocumentBuilder) => undefined]>([
    ['returns undefined', () => undefined],
    [
      'throws FormatMismatchError',
      () => {
        throw new FormatMismatchError('Unexpected token');
      },
    ],
    [
      'exceeds MAX_DEPTH',
      (builder) => {
        for (let depth = 0; depth < MAX_DEPTH; depth++) builder.open(Kind.Array, '', 0);
      },
    ],
  ])('rolls back the nodes, keys and pins of a parser that %s', (_, reject) => {
    const builder = new DocumentBuilder(4);
    builder.tryParse(() => {
      builder.pinNode(builder.open(Kind.Section, 'discarded', 0, builder.internKey('name')));
      return reject(builder);
    });
    builder.add(Kind.Passage, 'kept', 0, 4);
    const document = builder.buildDocument('text', { text: 'kept', blockStarts: [0] });
    expect(formatOutline(document)).toEqual(['Passage kept']);
    expect(document).toMatchObject({ keys: [], pinned: [] });
  });

  it.each([TypeError, RangeError, SyntaxError])('propagates a parser bug of class $name', (ErrorClass) => {
    const builder = new DocumentBuilder(0);
    const parseWithBug = () => {
      throw new ErrorClass('Parser bug');
    };
    expect(() => builder.tryParse(() => builder.tryParse(parseWithBug))).toThrow(ErrorClass);
  });
});
