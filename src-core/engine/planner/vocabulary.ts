// The closed word classes of the question grammar. Every other word must come from the result or from its tool call.
import { stemWord } from '../../common/text.ts';

export type Operator = '=' | '<' | '<=' | '>' | '>=' | 'between';
/** What a comparative or a superlative measures when the question names no column. */
export type Measure = 'time' | 'position' | 'age' | 'duration' | 'size' | 'price' | 'height' | 'weight' | 'rating';
/** The relation of a value to its record, which selects one of several columns that hold the value. */
export type Role = 'author' | 'origin' | 'destination';

export interface Keyword {
  type:
    | 'filler'
    | 'preposition'
    | 'verb'
    | 'count'
    | 'aggregate'
    | 'superlative'
    | 'distinct'
    | 'group'
    | 'comparator'
    | 'contains'
    | 'not'
    | 'and'
    | 'or'
    | 'unsupported';
  operator?: Operator;
  /** The comparator follows its operand, as in "5 or more". */
  isPostfix?: boolean;
  /** A value or a flag of the same name takes precedence, as "get" does in a list of HTTP methods. */
  isOverridable?: boolean;
  /** The verb is true of every record, so it needs no object: "how many races were held". */
  isExistential?: boolean;
  aggregate?: 'sum' | 'avg' | 'median' | 'min' | 'max';
  measure?: Measure;
  role?: Role;
}

const createComparator = (operator: Operator, measure?: Measure): Keyword => ({
  type: 'comparator',
  operator,
  measure,
});
const createSuperlative = (aggregate: 'min' | 'max', measure?: Measure): Keyword => ({
  type: 'superlative',
  aggregate,
  measure,
});

/** Entries are separated by spaces. An underscore joins the words of one entry. */
const KEYWORD_CLASSES: [Keyword, string][] = [
  [
    { type: 'filler' },
    'a an the this these those that which what who whose where when there here it its they their them we our i me my you ' +
      'is are was were be been being do does did will can has have had having with whom please all any every anyone ' +
      'still currently now only just ever than as times time overall altogether in_total in_all so_far at_all value values ' +
      'going_to set_to somebody someone anybody anything both also already some actually ended_up on_file on_record',
  ],
  [
    { type: 'filler', isOverridable: true },
    'list show give find return get tell display exist exists listed shown appear appears included recorded logged ' +
      'found marked flagged classified categorized considered described present represented individual one ones got use uses using',
  ],
  [{ type: 'preposition' }, 'of in on at for during within across among inside throughout via part_of'],
  [{ type: 'preposition', role: 'author' }, 'by in_terms_of'],
  [{ type: 'preposition', role: 'origin' }, 'from'],
  [{ type: 'preposition', role: 'destination' }, 'to into through'],
  [
    { type: 'verb', role: 'author' },
    'create created opened filed authored write wrote written send sent post posted reported submit submitted raised push pushed upload uploaded ' +
      'contributed published said speak spoke',
  ],
  [{ type: 'verb', role: 'origin' }, 'depart departs departed departing leave leaves leaving originate'],
  [{ type: 'verb', role: 'destination' }, 'arrive arrives arrived arriving'],
  [
    { type: 'verb', isExistential: true },
    'make made produce produced placed held took_place taken_place occur occurred happen happened appeared existed ' +
      'defined declared documented exposed provided generated emitted featured involved involve involves attached',
  ],
  [
    { type: 'verb' },
    'developed released added dated belong belongs belonging located based live lives living work works working ' +
      'come comes came go goes went take takes took taken run runs ran named called own owns built founded established born ' +
      'aired played participated hosted stored grown situated manufactured operated registered enrolled employed offered ' +
      'ordered introduced announced launched issued lasted became become fall falls fell sit sits lie lies lying stand ' +
      'stands resided carried carry carries spanned covered caused resulted suffered reached earned served ' +
      'competed performed conducted scheduled deployed associated linked related tied targeted designed ' +
      'originated hailed flew flown fly flies sold sell sells kept keep keeps observed measured took_part came_out come_out went_out came_back come_back',
  ],
  [{ type: 'count' }, 'how_many number_of count count_of tally'],
  [{ type: 'aggregate', aggregate: 'sum' }, 'total sum combined how_much'],
  [{ type: 'aggregate', aggregate: 'avg' }, 'average mean avg on_average'],
  [{ type: 'aggregate', aggregate: 'median' }, 'median'],
  [createSuperlative('max'), 'most highest greatest top maximum max peak'],
  [createSuperlative('min'), 'least fewest lowest bottom minimum min'],
  [createSuperlative('max', 'time'), 'latest newest most_recent most_recently'],
  [createSuperlative('min', 'time'), 'earliest'],
  [createSuperlative('max', 'position'), 'last'],
  [createSuperlative('min', 'position'), 'first'],
  [createSuperlative('max', 'age'), 'oldest'],
  [createSuperlative('min', 'age'), 'youngest'],
  [createSuperlative('max', 'duration'), 'longest slowest'],
  [createSuperlative('min', 'duration'), 'shortest fastest quickest'],
  [createSuperlative('max', 'size'), 'largest biggest'],
  [createSuperlative('min', 'size'), 'smallest'],
  [createSuperlative('max', 'price'), 'most_expensive priciest costliest'],
  [createSuperlative('min', 'price'), 'cheapest least_expensive'],
  [createSuperlative('max', 'height'), 'tallest'],
  [createSuperlative('max', 'weight'), 'heaviest'],
  [createSuperlative('min', 'weight'), 'lightest'],
  [createSuperlative('max', 'rating'), 'best'],
  [createSuperlative('min', 'rating'), 'worst'],
  [{ type: 'distinct' }, 'distinct unique different type_of types_of kinds_of'],
  [{ type: 'group' }, 'per each grouped_by broken_down_by breakdown_by breakdown_of distribution_of'],
  [{ type: 'group', aggregate: 'max' }, 'most_common most_frequent most_often most_frequently most_used'],
  [{ type: 'group', aggregate: 'min' }, 'least_common least_frequent least_often rarest'],
  [createComparator('='), '= exactly equal_to equals'],
  [createComparator('>'), '> above over beyond more greater higher exceed exceeds exceeded exceeding'],
  [createComparator('<'), '< below under less fewer lower'],
  [createComparator('>='), '>= at_least no_less_than no_fewer_than greater_than_or_equal_to'],
  [createComparator('<='), '<= at_most up_to no_more_than less_than_or_equal_to'],
  [{ ...createComparator('>='), isPostfix: true }, 'or_more or_higher or_above or_greater or_later or_older or_longer'],
  [{ ...createComparator('<='), isPostfix: true }, 'or_less or_fewer or_lower or_below or_earlier or_younger'],
  [createComparator('between'), 'between'],
  [createComparator('>', 'time'), 'after later newer'],
  [createComparator('>=', 'time'), 'since on_or_after in_or_after'],
  [createComparator('<', 'time'), 'before earlier prior_to'],
  [createComparator('<=', 'time'), 'until on_or_before in_or_before'],
  [createComparator('>', 'age'), 'older'],
  [createComparator('<', 'age'), 'younger'],
  [createComparator('>', 'duration'), 'longer slower'],
  [createComparator('<', 'duration'), 'shorter faster'],
  [createComparator('>', 'size'), 'larger bigger'],
  [createComparator('<', 'size'), 'smaller'],
  [createComparator('>', 'price'), 'more_expensive'],
  [createComparator('<', 'price'), 'cheaper'],
  [createComparator('>', 'height'), 'taller'],
  [createComparator('>', 'weight'), 'heavier'],
  [{ type: 'contains' }, 'mention mentions mentioned mentioning contain contains containing include includes say says'],
  [
    { type: 'not' },
    'not no non none nobody without never except excluding outside other_than neither missing lack lacks lacking !=',
  ],
  [{ type: 'and' }, 'and but ,'],
  [{ type: 'or' }, 'or nor'],
  [{ type: 'filler' }, 'either'],
  // The meaning of a relative period depends on a clock that the result does not have.
  [
    { type: 'unsupported' },
    ['this', 'last', 'next', 'past']
      .flatMap((word) =>
        ['hour', 'day', 'week', 'month', 'quarter', 'year', 'morning', 'night'].map((unit) => `${word}_${unit}`),
      )
      .join(' '),
  ],
];

export const KEYWORDS = new Map(
  KEYWORD_CLASSES.flatMap(([keyword, entries]) =>
    entries.split(' ').map((entry): [string, Keyword] => [entry.replaceAll('_', ' '), keyword]),
  ),
);

/** Also joins forms that the stemmer keeps apart: "failed" and "failure", "Asian" and "Asia", "assigned" and "assignee". */
export const computeStem = (word: string): string =>
  stemWord(word.replace(/(?<=\w{3})our/, 'or')).replace(/(?<=\w{4})(?:ur|e)$|(?<=\w{3}a)n$/, '');

const VERBS_BY_STEM = new Map(
  KEYWORDS.entries().flatMap(([text, keyword]) => (keyword.type === 'verb' ? [[computeStem(text), keyword]] : [])),
);

/** Returns the keyword of any regular form of a verb. The caller must know that `word` is not a noun. */
export const findVerb = (word: string): Keyword | undefined => VERBS_BY_STEM.get(computeStem(word));

const createStemSet = (words: string): Set<string> => new Set(words.split(' ').map(computeStem));
const createStemGroups = (groups: string): Set<string>[] => groups.split(', ').map(createStemSet);

export const NUMBER_WORDS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');

/** Nouns for the rows of any table. */
export const ROW_NOUNS = createStemSet('row record entry item result line message event log element object');
/** Nouns for the whole result. */
export const RESULT_NOUNS = createStemSet(
  'list table file data dataset database log sheet spreadsheet report chart output response export feed page history ' +
    'cluster repo repository project channel thread workspace directory collection catalog spec api plan scan diff system ' +
    'chat conversation stream archive document inventory roster account run server service',
);
/** Nouns that classify an adjacent value, whatever its column's name: "in the Running state". */
export const CLASSIFIER_NOUNS = createStemSet(
  'state status code type kind category level phase method severity class group mode stage use purpose response result ' +
    'outcome test season period branch component event notice notification',
);
/** Verbs that deny the relation to their object or state an outcome, so that they are conditions of their own. */
export const CONDITION_VERBS = createStemSet(
  'avoid exclude omit skip miss ignore reject deny block fail lose lost drop remove need refund cancel succeed pass win won ' +
    'crash delete close resolve fix finish complete approve expire delay abort die kill stop pay paid',
);
/** Nouns for a kind of record, grouped by meaning. A noun such as "refund" or "woman" implies a condition, so it is absent. */
export const ENTITY_NOUNS = createStemGroups(
  'issue ticket task story card, order purchase sale transaction payment invoice, product article listing, film movie, ' +
    'user people person member account customer client contact employee student player contestant participant patient ' +
    'subscriber, ' +
    'file document page note, request call operation endpoint route, job run build workflow deployment, test case, commit, ' +
    'release version, package dependency library, repository repo project, pod, container, host server machine instance node, ' +
    'service, resource, volume disk, email mail, post message, comment review, song track, album, book, game match, team, company, ' +
    'country nation, city town place location, flight, trip ride, shipment delivery, sample reading measurement series, ' +
    'alert incident, session visit, booking reservation, device sensor, car vehicle, store shop, course, meeting, deal',
);

/** Words of a column's name that do not change what it is about. */
export const NEUTRAL_NAME_WORDS = createStemSet(
  'id name login display no number num count total is has at on date time of the in field',
);
export const IDENTIFIER_WORDS = createStemSet('id no number code zip port key index year version');
export const LABEL_WORDS = createStemSet('name login title username key');
/** Words that a question and a column's name may use for the same thing. */
export const SYNONYM_GROUPS = createStemGroups(
  'title summary subject, user author sender nick speaker, price cost, quantity qty, people population inhabitant resident, ' +
    'state status, level severity, message msg, label tag, rating rated score, topic subject thread, ' +
    'season series, category type kind genre, height elevation elev altitude, airline carrier, company firm, film movie, ' +
    'dest destination, desc description, temp temperature, indep independence, addr address, dept department, ' +
    'prod product, curr currency',
);

export const MEASURE_WORDS: Record<Measure, Set<string>> = {
  /** Only the time at which a record came to exist. */
  time: createStemSet(
    'date time timestamp ts t datetime year created creation opened placed posted published sent start',
  ),
  position: new Set(),
  age: createStemSet('age'),
  duration: createStemSet('duration time elapsed latency runtime length took'),
  size: createStemSet('size bytes area capacity amount'),
  price: createStemSet('price cost amount fee fare'),
  height: createStemSet('height elevation'),
  weight: createStemSet('weight mass'),
  rating: createStemSet('rating score stars'),
};

/** Adjectives that follow a quantity and name its measure: "8,000 meters high". */
export const MEASURE_ADJECTIVES = new Map<string, Measure>([
  ['high', 'height'],
  ['tall', 'height'],
  ['long', 'duration'],
  ['large', 'size'],
]);

export const ROLE_WORDS: Record<Role, Set<string>> = {
  author: createStemSet('user username author creator created opened reporter sender from nick speaker requester'),
  origin: createStemSet('from source src origin start departure sender'),
  destination: createStemSet('to dest dst destination target end arrival recipient'),
};

/** Units that are never converted, so the column must state the same one. */
export const UNIT_GROUPS = createStemGroups(
  'm meter metre, ft feet foot, km kilometer kilometre, mi mile, cm centimeter, kg kilogram, g gram, lb pound, year age',
);
