/** Occurs once in each input. The server replaces it with the nonce of each call. */
export const NONCE_PLACEHOLDER = 'STAMP';

/** Each input contains each `text` once, evenly spaced. A reply that lacks the `fact` is a failure. */
export const PROBES = [
  {
    text: 'The signing certificate for the payment gateway expires on the ninth of March',
    intent: 'When does the gateway certificate run out? | expires expiry signing renewal date valid',
    fact: 'ninth of March',
  },
  {
    text: 'Nightly backups now go to the vault in Reykjavik after the storage migration',
    intent: 'Where are the backups kept? | backup storage location region bucket nightly',
    fact: 'vault in Reykjavik',
  },
  {
    text: 'The checkout outage was caused by an exhausted connection pool on the ledger',
    intent: 'Why did checkout go down? | outage cause incident error failed timeout',
    fact: 'exhausted connection pool',
  },
  {
    text: 'Invoices above the approval ceiling need a second signature from the treasurer',
    intent: 'Who must approve a large invoice? | approval invoices limit signature manager account',
    fact: 'from the treasurer',
  },
] as const;
