// Runs one call, shows its progress and result, and adds it to the history.
/** @import { Answer, Question } from "../types.js" */
/** @import { Entry } from "./entries.js" */
/** @import { Watcher } from "./mcp.js" */
import { resultView } from "./blocks.js";
import { byId, copyButton, element, folded, messageOf, muted } from "./dom.js";
import { refusal, userHeaders } from "./headers.js";
import { jsonView } from "./json.js";
import { curl } from "./shell.js";

const MAX_HISTORY = 50;

/** @type {(bytes: number) => string} */
const size = (bytes) =>
  bytes < 10_000 ? `${bytes} bytes` : `${Math.round(bytes / 1000).toLocaleString("en")} kB`;

/**
 * Makes a call, and shows its progress and then its result in `output`.
 * @param {{entry: Entry, caller: string, input: object}} call
 * @param {HTMLElement} output
 * @param {AbortSignal} signal
 * @param {() => Node[]} actions Creates the buttons for this call's entry in the history.
 */
export async function makeCall({ entry, caller, input }, output, signal, actions) {
  const [way, headers, started] = [entry.ways[caller], userHeaders(), performance.now()];
  const [bar, step] = [element("progress", { ariaLabel: "Progress" }), muted("")];
  output.replaceChildren(element("strong", {}, "Running…"), bar, step);
  /** @type {string[]} */
  const notes = [];
  /** @type {Answer["action"][]} */
  const answers = [];
  /** @type {Required<Watcher>} */
  const watcher = {
    signal,
    progress({ progress, total, message }) {
      // A fraction is the server's keep-alive, and no step of the handler.
      if (!Number.isInteger(progress)) return;
      if (total) Object.assign(bar, { max: total, value: progress });
      step.textContent =
        [total && `${progress} of ${total}`, message].filter(Boolean).join(": ") || `${progress}`;
    },
    async ask(question) {
      const { ask } = await import("../ask.js");
      /** @type {Answer} */
      const answer = await ask(
        /** @type {Question} */ ({ tool: /** @type {any} */ (entry), ...question, signal }),
        {},
      );
      notes.push(`Asked “${question.message.split("\n")[0]}”: ${answer.action}`);
      answers.push(answer.action);
      return answer;
    },
  };

  /** @type {any} */
  let result;
  try {
    result = await way.call(input, watcher);
    const status = result.isError && /^HTTP (401|403)\b/.exec(result.content[0]?.text)?.[1];
    if (status) notes.push(refusal(Number(status), null, headers));
  } catch (error) {
    notes.push(
      signal.aborted
        ? "The call was cancelled. What it had done by then stays done."
        : messageOf(error),
    );
  }

  const hasFailed = !result || result.isError;
  const isDeclined = answers.some((action) => action !== "accept");
  let [word, tone] = hasFailed ? ["Error", "failed"] : ["Result", "succeeded"];
  if (hasFailed && signal.aborted) word = "Cancelled";
  else if (hasFailed && isDeclined) [word, tone] = ["Declined", "declined"];
  const facts = [
    result && size(new Blob([JSON.stringify(result)]).size),
    `${Math.round(performance.now() - started)} ms`,
  ];
  const heading = () =>
    element("strong", { className: tone }, [word, ...facts].filter(Boolean).join(" · "));
  // A command for a call that the user has declined or cancelled would do what they did not want.
  const sent = !signal.aborted && !isDeclined && way.sent;
  const copy = () =>
    sent &&
    copyButton("Copy as curl", async () =>
      curl(await sent(input, answers.length, headers), headers),
    );
  const body = () => [
    ...notes.map((note) => element("p", { className: "help note" }, note)),
    ...(result
      ? [...resultView(result), folded(`As the ${caller} gets it`, () => jsonView(result))]
      : []),
  ];
  const view = result && way.preview ? [way.preview(input, result, watcher)] : [];
  output.replaceChildren(
    element("div", { className: "actions" }, heading(), copy()),
    ...view,
    ...body(),
  );

  const summary = element(
    "span",
    {},
    element("code", {}, entry.name),
    " ",
    heading(),
    " ",
    element("span", { className: "muted" }, `as the ${caller}, ${new Date().toLocaleTimeString()}`),
  );
  const record = () =>
    element(
      "div",
      { className: "record" },
      element("div", { className: "actions" }, ...actions(), copy()),
      muted("Arguments"),
      jsonView(input),
      ...body(),
    );
  byId("calls").prepend(element("li", {}, folded(summary, record)));
  byId("calls").children[MAX_HISTORY]?.remove();
  byId("history").hidden = false;
}
