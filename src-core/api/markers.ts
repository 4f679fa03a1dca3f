/** Marks omitted content in a view. Its ellipsis (U+22EF) differs from the one on keyboards. */
export const GAP = '[⋯]';

export const HANDLE_PATTERN = /^wn_[a-z0-9]{8}$/;

/** Starts each line that Winnow generates. A result cannot predict the random handle, so it cannot forge the tag. */
export const formatNoticeTag = (handle: string): string => `[winnow ${handle}]`;

const NOTICE_TAG_PATTERN = /\[winnow wn_[a-z0-9]{8}\]/;

/** True when `text` appears copied from a view, so that writing it back would lose the omitted content. */
export function hasViewMarker(text: string): boolean {
  return text.includes(GAP) || NOTICE_TAG_PATTERN.test(text);
}
