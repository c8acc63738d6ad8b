// Renders the result of a call.
import { element, muted } from "./dom.js";
import { jsonView, textView } from "./json.js";

/**
 * Renders the content blocks of a tool's result, the contents of a resource, or the messages of a
 * prompt.
 * @type {(result: {content?: any[], contents?: any[], messages?: any[]}) => Node[]}
 */
export const resultView = ({ content = [], contents = [], messages = [] }) => [
  ...content.flatMap(block),
  ...contents.flatMap(resource),
  ...messages.flatMap(({ role, content: said }) => [muted(role), ...block(said)]),
];

/** @type {(block: any) => Node[]} */
function block(shown) {
  switch (shown.type) {
    case "text":
      return [textView(shown.text)];
    case "image":
    case "audio":
      return [bytes(shown.mimeType, shown.data, shown.type)];
    case "resource":
      return resource(shown.resource);
    case "resource_link":
      return [muted(`A link to ${shown.name}: ${shown.uri}`)];
    default:
      return [jsonView(shown)];
  }
}

/** @type {(resource: {uri: string, mimeType?: string, text?: string, blob?: string}) => Node[]} */
const resource = ({ uri, mimeType = "", text: written, blob = "" }) => [
  muted([uri, mimeType].filter(Boolean).join(" · ")),
  written === undefined ? bytes(mimeType, blob, uri.split("/").pop() ?? "") : textView(written),
];

/** @type {(type: string, base64: string, name: string) => HTMLElement} */
function bytes(type, base64, name) {
  const src = `data:${type};base64,${base64}`;
  if (type.startsWith("image/")) return element("img", { src, alt: `An image, ${type}` });
  if (type.startsWith("audio/")) return element("audio", { src, controls: true });
  // Use a generic media type, because with the real type a browser might open the file as a page.
  return element(
    "a",
    { href: `data:application/octet-stream;base64,${base64}`, download: name },
    "Download",
  );
}
