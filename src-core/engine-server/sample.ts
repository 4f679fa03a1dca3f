// Deterministic, synthetic help desk tickets, which contain the answers to SAMPLE_INTENTS.
import { CLAUDE_DESKTOP_NAME } from '../api/client-profiles.ts';
import type { ToolCall } from '../api/call.ts';

const TICKET_COUNT = 400;
const FIRST_DAY = Date.UTC(2026, 8, 1);

const AREAS = ['dashboard', 'mobile app', 'report builder', 'calendar', 'search page', 'admin console', 'inbox'];
const PROBLEMS = [
  ['loads slowly', 'takes about twenty seconds to open in the morning, and longer for large projects'],
  ['shows the wrong time zone', 'shows times in UTC although the profile is set to local time'],
  ['loses its filters', 'forgets the chosen filters whenever the page is reloaded'],
  ['cuts off long names', 'cuts project names after thirty characters, so similar ones look alike'],
  ['needs a dark theme', 'is hard to read at night, and the team would like it to follow the system theme'],
  ['exports empty files', 'produces a file with a header row and nothing else when the range spans two months'],
] as const;
const REPLIES = [
  'We reproduced it and passed it to the product team.',
  'A fix is planned for the next release.',
  'We asked for a screenshot and the browser version.',
  'Clearing the saved view solved it for now.',
];
const STATES = ['open', 'waiting', 'solved', 'solved', 'closed'];
const PRIORITIES = ['low', 'low', 'low', 'normal', 'normal', 'normal', 'normal', 'high', 'high', 'urgent'];
const PLANS = ['free', 'team', 'business'];

export interface Ticket {
  id: number;
  subject: string;
  status: string;
  priority: string;
  created_at: string;
  customer: { account: string; plan: string };
  description: string;
  last_reply: string;
}

const TICKET_OVERRIDES: Record<number, Partial<Ticket>> = {
  263: {
    subject: 'Charged twice for the October invoice',
    description: 'Invoice INV-20871 appears twice on the card statement, at 480.00 dollars each.',
    last_reply: 'The payment webhook timed out and was retried without an idempotency key. We refunded one charge.',
  },
  371: {
    subject: 'Single sign-on stopped working',
    description: 'Nobody can sign in, and the browser warns that the connection is not private.',
    last_reply: 'The TLS certificate of sso.example.com had expired. It is renewed, and now renews by itself.',
  },
};

export const SAMPLE_CALL: ToolCall = {
  server: 'sample',
  tool: { name: 'list_tickets', readOnly: true },
  arguments: {},
  serverCanWrite: false,
  clientName: CLAUDE_DESKTOP_NAME,
};

export const createSampleText = (): string => JSON.stringify({ tickets: createSampleTickets() }, null, 2);

export function createSampleTickets(): Ticket[] {
  let seed = 1;
  const pickRandom = <T>(choices: readonly T[]): T =>
    choices[(seed = (seed * 48_271) % 2_147_483_647) % choices.length]!;
  return Array.from({ length: TICKET_COUNT }, (_, index) => {
    const area = pickRandom(AREAS);
    const [problem, detail] = pickRandom(PROBLEMS);
    return {
      id: 5000 + index,
      subject: `The ${area} ${problem}`,
      status: pickRandom(STATES),
      priority: pickRandom(PRIORITIES),
      created_at: new Date(FIRST_DAY + index * 13_380_000).toISOString(),
      customer: { account: `acct-${100 + ((index * 37) % 90)}`, plan: pickRandom(PLANS) },
      description: `The ${area} ${detail}.`,
      last_reply: pickRandom(REPLIES),
      ...TICKET_OVERRIDES[index],
    };
  });
}
