// Separate from the contract, so that the preload script loads no schemas.
export const REQUEST_CHANNEL = 'winnow:request';
export const EVENT_CHANNEL = 'winnow:event';
