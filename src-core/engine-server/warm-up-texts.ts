// Serializes the sample tickets in each common format.
import type { Ticket } from './sample.ts';

interface Layout {
  head?: string;
  renderItem: (ticket: Ticket) => string;
  tail?: string;
}

const formatJsonRecord = (ticket: Ticket): string =>
  JSON.stringify({
    ...ticket,
    url: `https://example.com/tickets/${ticket.id}`,
    labels: [{ name: ticket.status }],
    seen: true,
    owner: null,
    note: `"${ticket.subject}"\n`,
  });

const LAYOUTS: Layout[] = [
  { head: '{"next_cursor": "c2", "tickets": [', renderItem: (ticket) => `${formatJsonRecord(ticket)},`, tail: '{}]}' },
  {
    renderItem: ({ created_at: time, customer, description }) =>
      JSON.stringify({ time, user: customer.account, text: description }),
  },
  {
    renderItem: ({ id, created_at: time, status, description }) =>
      `${time} ${status === 'open' ? 'ERROR' : 'INFO'} [desk] ticket=${id} ${description} (${id % 97} ms)`,
  },
  {
    head: '# Tickets\n',
    renderItem: ({ id, subject, description, priority }) =>
      `## ${subject}\n\n${description}\n\nDetails:\n\n- Priority \`${priority}\`\n- See:\n\n\`\`\`\nopen ${id}\n\`\`\`\n`,
  },
  { renderItem: ({ customer, description, last_reply: reply }) => `${customer.plan}: ${description} ${reply}` },
  {
    head: 'id,priority,created,description',
    renderItem: ({ id, priority, created_at: time, description }) => `${id},${priority},${time},"${description}"`,
  },
  {
    head: '<tickets>',
    renderItem: ({ id, priority, description }) =>
      `<ticket id="${id}" priority="${priority}"><description>${description}</description></ticket>`,
    tail: '</tickets>',
  },
  {
    head: '<!doctype html><html><body>',
    renderItem: ({ id, subject, description }) =>
      `<div class="ticket"><h2>${subject}</h2><p>${description} &amp; <a href="/tickets/${id}">more</a></p></div>`,
    tail: '</body></html>',
  },
  {
    head: 'tickets:',
    renderItem: ({ id, priority, description }) =>
      `  - id: ${id}\n    priority: ${priority}\n    description: ${description}`,
  },
  {
    renderItem: ({ id, subject, description }) =>
      `- article [ref=e${id}]:\n  - link "${subject}" [ref=f${id}]\n  - paragraph: ${description}`,
  },
];

export const renderAllFormats = (tickets: Ticket[]): string[] =>
  LAYOUTS.map(({ head = '', renderItem: item, tail = '' }) => [head, ...tickets.map(item), tail].join('\n').trim());
