// Shows an app's page in a view, and turns its links and forms into the calls that the server has marked them with.
{
  /**
   * @typedef {object} Call
   * @property {string} name
   * @property {Record<string, any>} arguments
   * @property {string | null} [question] The tool's title, if the user must be asked first.
   * @property {Record<string, {name: string, isList: boolean}>} [fields] The argument for each of a form's controls.
   */

  const MARK = "data-webmcp-call";
  const MAX_REDIRECTS = 5;
  const BOX =
    "box-sizing: border-box; width: min(28rem, 92%); margin: 0 auto; padding: 1rem; border: 1px solid GrayText; border-radius: 8px; background: Canvas; color: CanvasText; font: 15px/1.4 system-ui, sans-serif; white-space: pre-wrap; overflow-wrap: anywhere";
  const BUTTON = "all: revert; margin: 0.8rem 0.6rem 0 0; padding: 0.4rem 1rem; font: inherit";
  let isBusy = false;

  /** @type {(tag: string, style: string, ...children: (Node | string)[]) => any} */
  const make = (tag, style, ...children) => {
    const made = document.createElement(tag);
    made.style.cssText = style;
    made.append(...children);
    return made;
  };

  // A control named `getAttribute` or `elements` hides that member of its form, so forms are used through prototypes.
  /** @type {(element: Element) => Call | null} */
  const callOf = (element) =>
    JSON.parse(Element.prototype.getAttribute.call(element, MARK) ?? "null");

  /**
   * Returns a text with its addresses as links, such as the one for an approval.
   * @type {(text: string) => (Node | string)[]}
   */
  const withLinks = (text) =>
    text
      .split(/(https?:\/\/[^\s)]+)/)
      .map((part, index) =>
        index % 2 ? Object.assign(make("a", "", part), { href: part }) : part,
      );

  /**
   * Shows a dialog near the element that the user has used, since the view may be far taller than the screen.
   * @type {(text: string, choices: string[], near?: Element) => Promise<string>}
   */
  const showDialog = (text, choices, near) =>
    new Promise((resolve) => {
      const dialog = make(
        "dialog",
        `${BOX}; position: fixed; inset: 0 0 auto; max-height: none`,
        make("div", "", ...withLinks(text)),
      );
      for (const choice of choices)
        dialog
          .appendChild(make("button", BUTTON, choice))
          .addEventListener("click", () => dialog.close(choice));
      const { body } = document;
      const minHeight = body.style.minHeight;
      dialog.addEventListener("close", () => {
        body.style.minHeight = minHeight;
        dialog.remove();
        resolve(dialog.returnValue);
      });
      body.appendChild(dialog).showModal();
      const top = near ? Element.prototype.getBoundingClientRect.call(near).top : 0;
      dialog.style.top = `${Math.max(8, Math.min(top, innerHeight - 8) - dialog.offsetHeight)}px`;
      body.style.minHeight = `${dialog.offsetHeight + 16}px`;
    });

  /** @type {(result: ViewResult) => void} */
  const show = ({ text, _meta }) => {
    const { html, rootClass = "", bodyClass = "" } = _meta?.["webmcp/page"] ?? {};
    document.documentElement.className = rootClass;
    document.body.className = bodyClass;
    if (html === undefined)
      document.body.replaceChildren(
        make("pre", "white-space: pre-wrap; font: inherit", ...withLinks(text)),
      );
    else document.body.innerHTML = html;
    scrollTo(0, 0);
  };

  /** @type {(call: Call, near?: Element) => Promise<void>} */
  const run = async (call, near) => {
    if (
      call.question &&
      (await showDialog(`${call.question}\nDo you want to go on?`, ["Cancel", "Go on"], near)) !==
        "Go on"
    )
      return;
    const first = await webmcp.callTool(call.name, call.arguments);
    let result = first;
    for (let count = 0; count < MAX_REDIRECTS && result._meta?.["webmcp/page"]?.next; count += 1) {
      const { next } = result._meta["webmcp/page"];
      result = await webmcp.callTool(next.name, next.arguments);
    }
    const outcome = result === first ? "" : `${first.text}\n`;
    webmcp
      .tellModel(
        `In the view, the user has called \`${call.name}\`. The result is:\n${outcome}${result.text}`,
      )
      .catch(() => {});
    const hasPage = result._meta?.["webmcp/page"]?.html !== undefined;
    const hasNoContent = /^HTTP [23]\d\d\b/.test(result.text);
    // Otherwise the page stays, so that what the user has typed is not lost.
    if (hasPage || !(result.isError || hasNoContent)) show(result);
    else
      await showDialog(
        result.isError ? result.text : "Done. This page may now be out of date.",
        ["Close"],
        near,
      );
  };

  /** @type {(call: Call, near?: Element) => Promise<void>} */
  const runAlone = async (call, near) => {
    if (isBusy) return;
    isBusy = true;
    document.documentElement.ariaBusy = "true";
    await run(call, near).catch((error) => showDialog(error.message, ["Close"], near));
    isBusy = false;
    document.documentElement.ariaBusy = "false";
  };

  /** @type {(form: HTMLFormElement, button?: HTMLElement) => void} */
  const submit = (form, button) => {
    const call = callOf(button ?? form);
    const skipsChecks =
      Element.prototype.hasAttribute.call(form, "novalidate") ||
      button?.hasAttribute("formnovalidate");
    if (!call || !(skipsChecks || HTMLFormElement.prototype.reportValidity.call(form))) return;
    const fields = new Map(Object.entries(call.fields ?? {}));
    /** @type {Map<string, any>} */
    const given = new Map();
    for (const [key, typed] of new FormData(form, button)) {
      // A browser sends a form's line breaks as CRLF.
      const value = String(typed).replace(/\r?\n/g, "\r\n");
      const field = fields.get(key) ?? fields.get(key.replace(/\[\]$/, ""));
      if (field)
        given.set(field.name, field.isList ? [...(given.get(field.name) ?? []), value] : value);
    }
    runAlone(
      { ...call, arguments: { ...call.arguments, ...Object.fromEntries(given) } },
      button ?? form,
    );
  };

  /** @type {(node: any) => boolean} */
  const isSubmitButton = (node) =>
    (node instanceof HTMLButtonElement || node instanceof HTMLInputElement) &&
    ["submit", "image"].includes(node.type);

  // A host's sandbox may not allow forms, and then no `submit` event fires.
  document.addEventListener("click", (event) => {
    /** @type {any} */
    const used = event
      .composedPath()
      .find(
        (node) =>
          node instanceof Element &&
          (node instanceof HTMLAnchorElement || isSubmitButton(node)) &&
          callOf(node),
      );
    const call = used && callOf(used);
    if (!call) return;
    event.preventDefault();
    if (used instanceof HTMLAnchorElement) runAlone(call, used);
    else if (used.form) submit(used.form, used);
  });

  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (
      event.key !== "Enter" ||
      event.isComposing ||
      !(target instanceof HTMLInputElement) ||
      !target.form
    )
      return;
    if (isSubmitButton(target) || target.type === "reset") return;
    event.preventDefault();
    /** @type {any[]} */
    const controls = [...document.querySelectorAll("button, input")];
    const button = controls.find(
      (control) => isSubmitButton(control) && control.form === target.form,
    );
    if (!button?.disabled) submit(target.form, button);
  });

  webmcp.onResult((result) => {
    const next = result._meta?.["webmcp/page"]?.next;
    if (next) runAlone(next);
    else show(result);
  });
}
