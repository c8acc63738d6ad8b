// Sends the file that a user has chosen to the upload link whose page this is, and shows how that goes.

/** @type {(selector: string) => any} */
const find = (selector) => document.querySelector(selector);
/** @type {[HTMLFormElement, HTMLProgressElement, HTMLElement, HTMLElement]} */
const [form, progress, status, details] = [
  find("form"),
  find("progress"),
  find("[role=status]"),
  find("#result"),
];

/** @type {(message: string, text?: string) => void} */
function finish(message, text = "") {
  progress.hidden = true;
  Object.assign(status, { textContent: message, className: "warning" });
  Object.assign(details, { textContent: text, hidden: !text });
  status.focus();
}

/** @type {(request: XMLHttpRequest) => void} */
function showResponse({ status: code, response }) {
  /** @type {{text?: string}[] | undefined} */
  const blocks = response?.content;
  const text = blocks?.map((block) => block.text ?? "").join("");
  if (code === 200 && blocks)
    finish("The file has been uploaded. Go back to the agent, and tell it so.", text);
  else finish("The upload has failed. Ask the agent for a new link.", text ?? `HTTP ${code}`);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  /** @type {File} */
  const file = find("input").files[0];
  // The link works once, so the form must not be sent again.
  form.remove();
  progress.hidden = false;
  status.textContent = `Uploading ${file.name}`;

  // `fetch` does not report an upload's progress.
  const request = new XMLHttpRequest();
  request.open("PUT", location.href);
  request.responseType = "json";
  const name = encodeURIComponent(file.name).replaceAll(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  request.setRequestHeader("Content-Disposition", `attachment; filename*=UTF-8''${name}`);
  request.upload.addEventListener("progress", ({ loaded, total }) =>
    Object.assign(progress, { max: total || 1, value: loaded }),
  );
  request.addEventListener("load", () => showResponse(request));
  request.addEventListener("error", () =>
    finish(
      "The connection broke, so the file may not have arrived. It may be too large. Ask the agent to check, and for a new link.",
    ),
  );
  request.send(file);
});
