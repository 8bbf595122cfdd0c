// Remembers the bookmark HTML that each user's posts were loaded from, so that a download can copy it.

const originals = new Map();

/** Keep a user's file, and the options that it was read with, until the page is reloaded. */
export const rememberOriginal = (user, file, reading) => originals.set(user, { file, reading });

export const originalOf = (user) => originals.get(user);
