// Asks the user, through the page's hook or in a dialog. This is loaded only when a tool asks.
/** @import { Answer, Question, RegisterOptions} from "./types.js" */
import { showDialog } from "./dialog.js";

/** @type {(question: Question, options: RegisterOptions) => Promise<Answer>} */
export async function ask(question, options) {
  if (
    question.url !== undefined &&
    !/^https?:$/.test(new URL(question.url, document.baseURI).protocol)
  ) {
    throw new Error("The tool wants the user to open a URL that is not a web page's.");
  }
  const answer = await (options.ask ?? showDialog)(question);
  return question.signal.aborted
    ? { action: "cancel" }
    : { action: answer?.action ?? "cancel", content: answer?.content };
}
