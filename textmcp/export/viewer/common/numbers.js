// Formats counts and times for people to read.

export const count = (number, noun) =>
  `${String(number).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_500) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Formats a time since the session began, as in 1:02.345. */
export function timestamp(ms) {
  const seconds = (Math.floor(ms % 60_000) / 1000).toFixed(3);
  return `${Math.floor(ms / 60_000)}:${seconds.padStart(6, "0")}`;
}
