// What the browser tools do inside a page. It runs in an isolated world, which shares the page's
// document but not its scripts. An answer `{ problem }` means "not yet": the caller asks again.
(() => {
  /**
   * Any element. What it lacks of a form field's properties is undefined.
   * @typedef {HTMLInputElement & Pick<HTMLSelectElement, "options"> & Partial<Pick<HTMLSlotElement, "assignedNodes">>} Part
   */

  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const UNREAD = /^(script|style|noscript|template|iframe)$/;
  const SET_DIRECTLY = /^(color|date|datetime-local|month|range|time|week)$/;
  const CONTROLS = "input, select, textarea, button, summary, [role=button], [contenteditable]:read-write, iframe[src]";

  /** @param {unknown} text @param {number} length */
  const line = (text, length) => String(text ?? "").replace(/\s+/g, " ").trim().slice(0, length);
  /** @param {string} text */
  const escaped = (text) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

  /** @param {Element} element */
  const rootOf = (element) => /** @type {Document | ShadowRoot} */ (element.getRootNode());

  // Like querySelectorAll, but it also looks inside open shadow roots.
  /** @param {string} selector @param {ParentNode} root @returns {Part[]} */
  function all(selector, root = document) {
    const shadows = [...root.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? []);
    const own = /** @type {Part[]} */ ([...root.querySelectorAll(selector)]);
    return [...own, ...shadows.flatMap((shadow) => all(selector, shadow))];
  }

  /** @param {Element} element */
  function isVisible(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(element).visibility === "visible";
  }

  // The element if it is visible. A styled checkbox or radio button is hidden, and shows its label.
  /** @param {Part} element */
  function faceOf(element) {
    const labels = element.matches("[type=checkbox], [type=radio]") ? (element.labels ?? []) : [];
    return [element, ...labels].find(isVisible);
  }

  /** @param {string} selector @param {(element: Part) => unknown} action */
  function withVisible(selector, action) {
    const matches = all(selector);
    const element = matches.find(faceOf);
    if (element) return action(element);
    return { problem: matches.length ? "matches only hidden elements" : "matches nothing" };
  }

  // The markup of what is rendered: shadow trees are in, and what styles hide is out.
  /** @param {Node} child @returns {string} */
  function markup(child) {
    if (child.nodeType === Node.TEXT_NODE) return escaped(/** @type {Text} */ (child).data);
    const node = /** @type {Part} */ (child);
    if (node.nodeType !== Node.ELEMENT_NODE || UNREAD.test(node.localName)) return "";
    const name = node.localName;
    if (!node.closest("head, picture, math") && getComputedStyle(node).display === "none") return "";
    // A form's fields hide its properties of the same name, such as `attributes` and `children`.
    const attributes = node.getAttributeNames().map((key) => [key, node.getAttribute(key) ?? ""]);
    const kept = attributes.filter(([, value]) => !value.startsWith("data:"));
    const start = `<${name}${kept.map(([key, value]) => ` ${key}="${escaped(value)}"`).join("")}>`;
    if (VOID.test(name)) return start;
    const slotted = node.assignedNodes?.() ?? [];
    const children = slotted.length ? slotted : [...(node.shadowRoot ?? node).childNodes];
    return `${start}${children.map(markup).join("")}</${name}>`;
  }

  /** @param {Element} element @returns {string} */
  function selectorOf(element) {
    const tag = element.localName;
    /** @param {string} name */
    const by = (name) => (element.getAttribute(name) ? `[${name}="${CSS.escape(element.getAttribute(name) ?? "")}"]` : "");
    const id = element.getAttribute("id");
    const short = [id && `#${CSS.escape(id)}`, tag + by("name"), tag + by("name") + by("type")];
    if (element.matches("[type=checkbox], [type=radio]")) short.push(tag + by("name") + by("value"));
    const root = rootOf(element);
    const unique = short.find((selector) => selector && root.querySelectorAll(selector).length === 1);
    if (unique || !element.parentElement) return unique ?? tag;
    let place = 1;
    for (let sibling = element.previousElementSibling; sibling; sibling = sibling.previousElementSibling) place += 1;
    return `${selectorOf(element.parentElement)} > ${tag}:nth-child(${place})`;
  }

  /** @param {Part} control */
  function describe(control) {
    const { localName: tag, type } = control;
    const own = /^(select|textarea|iframe)$/.test(tag) ? "" : control.innerText;
    const label = control.ariaLabel || control.labels?.[0]?.innerText || own || control.placeholder;
    const words = [tag === "input" ? type : tag, label && JSON.stringify(line(label, 80))];
    if (type === "checkbox" || type === "radio") words.push(control.checked ? "checked" : "unchecked");
    else if (control.value && type !== "password" && tag !== "button") words.push(`= ${JSON.stringify(line(control.value, 80))}`);
    if (tag === "select") words.push(`of ${optionsOf(control)}`);
    // What is in a frame is not read, so the model needs its URL.
    if (tag === "iframe") words.push(`at ${control.src}`);
    if (control.disabled) words.push("disabled");
    if (control.matches(":user-invalid")) words.push(`invalid: ${JSON.stringify(line(control.validationMessage, 200))}`);
    return `\`${selectorOf(control)}\` ${words.filter(Boolean).join(" ")}`.slice(0, 600);
  }

  /** @param {Part} select */
  const optionsOf = (select) => JSON.stringify([...select.options].slice(0, 20).map(({ label }) => line(label, 40)));

  /** @param {Part} field @param {string} value */
  function setValue(field, value) {
    field.value = value;
    for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, { bubbles: true }));
  }

  // Fills `field`, or else empties it and answers `true`: the value is then to be typed.
  /** @param {Part} field @param {string} value */
  function fill(field, value) {
    if (field.matches(":disabled") || field.readOnly) return { problem: "is disabled or read-only" };
    field.focus();
    if (field.localName === "select") {
      const option = [...field.options].find((option) => option.value === value || option.label.trim() === value);
      if (!option) return { problem: `has no such option, only ${optionsOf(field)}` };
      setValue(field, option.value);
    } else if (field.type === "checkbox" || field.type === "radio") {
      if (value !== "true" && value !== "false") throw "That field takes `true` or `false`.";
      if (field.checked !== (value === "true")) field.click();
      if (field.checked !== (value === "true")) throw "That field did not change. For a radio button, check another.";
    } else if (SET_DIRECTLY.test(field.type)) {
      setValue(field, value);
      if (field.value !== value.toLowerCase() && field.value !== value) throw `That is no value for a field of type ${field.type}.`;
    } else if (field.matches(":read-write")) {
      if (field.type === "number" && Number.isNaN(Number(value))) throw "That field takes a number.";
      if (field.select) field.select();
      else getSelection()?.selectAllChildren(field);
      if (value === "") document.execCommand("delete");
      return value !== "";
    } else {
      throw `That element, a <${field.localName}>, takes no text.`;
    }
    return false;
  }

  return {
    location: () => ({ url: location.href, media_type: document.contentType, is_parsed: document.readyState !== "loading" }),

    /** @param {string | null} selector @param {number} maxChars @param {number} maxControls */
    snapshot(selector, maxChars, maxControls) {
      /** @param {Element} element */
      const read = (element) => {
        const title = selector ? `<title>${escaped(document.title)}</title><base href="${escaped(document.baseURI)}">` : "";
        const html = title + markup(element);
        const controls = all(CONTROLS, selector ? element : document).filter(faceOf);
        const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
        return {
          url: location.href,
          status: navigation?.responseStatus ?? 0,
          html: html.length > maxChars ? null : html,
          controls: controls.slice(0, maxControls).map(describe),
          control_count: controls.length,
        };
      };
      return selector ? withVisible(selector, read) : read(document.documentElement);
    },

    /** @param {string} selector */
    exists: (selector) => withVisible(selector, () => true),

    // The point to click, in the viewport.
    /** @param {string} selector */
    point: (selector) =>
      withVisible(selector, (control) => {
        if (control.matches(":disabled")) return { problem: "is disabled" };
        const element = faceOf(control) ?? control;
        element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
        const box = [...element.getClientRects()].find(({ width, height }) => width && height);
        if (!box) return { problem: "is out of view" };
        /** @param {number} start @param {number} end @param {number} limit */
        const middle = (start, end, limit) => (Math.max(start, 0) + Math.min(end, limit)) / 2;
        const [x, y] = [middle(box.left, box.right, innerWidth), middle(box.top, box.bottom, innerHeight)];
        const top = rootOf(element).elementFromPoint(x, y);
        if (element.contains(top) || top?.closest("label")?.control === element) return [x, y];
        return { problem: top ? `is covered by \`${selectorOf(top).slice(0, 600)}\`` : "is out of view" };
      }),

    /** @param {string} selector @param {string} value */
    fill: (selector, value) => withVisible(selector, (field) => fill(field, value)),

    // Submits the field's form, or else answers `true`: Enter is then to be pressed.
    /** @param {string} selector */
    submit: (selector) =>
      withVisible(selector, (field) => {
        if (!field.form || field.localName === "input") return true;
        HTMLFormElement.prototype.requestSubmit.call(field.form);
        return false;
      }),

    /** @param {string} selector @param {string} prefix @param {number} limit */
    links(selector, prefix, limit) {
      /** @type {Map<string, string>} */
      const found = new Map();
      for (const element of all(selector)) {
        const links = element.matches("[href]") ? [element] : [...element.querySelectorAll("a[href]")];
        for (const link of /** @type {HTMLAnchorElement[]} */ (links)) {
          const url = link.href;
          if (!/^https?:/.test(url) || url.length > 4096 || !url.startsWith(prefix) || found.get(url)) continue;
          found.set(url, line(link.innerText || link.textContent || link.ariaLabel || link.title, 200));
        }
      }
      return { links: [...found].slice(0, limit).map(([url, text]) => ({ url, text })), total: found.size };
    },

    // The left, top, width and height of an element, the whole page or the viewport.
    /** @param {string | null} selector @param {boolean} isWhole */
    area(selector, isWhole) {
      const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
      if (!selector) return isWhole ? [0, 0, scrollWidth, scrollHeight] : [scrollX, scrollY, innerWidth, innerHeight];
      return withVisible(selector, (element) => {
        element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
        const { left, top, width, height } = element.getBoundingClientRect();
        return [left + scrollX, top + scrollY, width, height];
      });
    },

    // Downloads the file that the tab is showing.
    save() {
      const link = document.createElementNS("http://www.w3.org/1999/xhtml", "a");
      Object.assign(link, { href: location.href, download: "" }).click();
      return true;
    },
  };
})()
