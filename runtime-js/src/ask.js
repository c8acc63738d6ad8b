// Asks the user, through the page's hook or in a dialog. This is loaded only when a tool asks.
/** @import { Answer, Question, RegisterOptions, RequestTool } from "./types.js" */
import { showDialog } from "./dialog.js";
import { own } from "./encode.js";
import { parseExactly } from "./fit.js";

/** @type {(question: Question, options: RegisterOptions) => Promise<Answer>} */
export async function ask(question, options) {
  if (question.url !== undefined && !/^https?:$/.test(new URL(question.url, document.baseURI).protocol)) {
    throw new Error("The tool wants the user to open a URL that is not a web page's.");
  }
  const answer = await (options.ask ?? showDialog)(question);
  return question.signal.aborted ? { action: "cancel" } : { action: answer?.action ?? "cancel", content: answer?.content };
}

/**
 * An agent's text cannot start a line of its own, or turn the direction of writing.
 * @type {(text: string) => string}
 */
const shown = (text) => (text.length > 500 ? `${text.slice(0, 500).toWellFormed()} [cut]` : text).replaceAll(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, " ");

/**
 * The question of `confirm`, as `confirmation.rs` in `webmcp-core` words it.
 * @type {(tool: RequestTool, input: Record<string, unknown>) => string}
 */
export function confirmation({ name, title, request, inputSchema }, input) {
  const asked = request.confirm?.replaceAll(/\{([^{}]*)\}/g, (_, key) => {
    const bound = own(request.boundParams, key);
    const value = own(request.boundPathParams, own(request.wireNames, key) ?? key) ?? (bound ? parseExactly(bound) : own(input, key));
    return shown(typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  });
  const given = Object.keys(inputSchema.properties ?? {}).filter((key) => own(input, key) !== undefined);
  return `${asked || "Allow this call?"}\n\n${title ?? name}${given.map((key) => `\n${key}: ${shown(JSON.stringify(input[key]))}`).join("")}`;
}
