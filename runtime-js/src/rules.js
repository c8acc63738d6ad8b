// The rules that `webmcp-core` has too. `tests/rules.json` holds both to the same cases.

/** @type {(method: string) => boolean} */
export const isSafe = (method) => ["GET", "HEAD", "OPTIONS", "QUERY"].includes(method);

/** @type {(contentType: string) => string} */
export const essence = (contentType) => contentType.split(";")[0].trim().toLowerCase();

/** @type {(contentType: string) => boolean} */
export const isText = (contentType) =>
  /^text\/|[/+](json|xml|yaml|x-yaml|toml|javascript|x-ndjson|jsonl|x-www-form-urlencoded)$/.test(essence(contentType));

/** @type {(link: string) => boolean} */
export const isPaging = (link) =>
  (link.match(/(<[^>]*>|"[^"]*"|[^;,])+/g) ?? []).some((parameter) =>
    /^\s*rel\s*=(.*[" ])?(next|prev|previous|first|last)([" ]|$)/i.test(parameter),
  );
