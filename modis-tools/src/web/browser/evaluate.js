// Runs a model's code among the page's own scripts, and gives its value as text with its length.
(async (/** @type {string} */ code, /** @type {number} */ maxChars) => {
  const AsyncFunction = (async () => {}).constructor;

  // The code may be an expression, a script whose last statement has the value, or the body of a
  // function. Each guess is only parsed, so the code runs once.
  /** @returns {() => unknown} */
  function compile() {
    try {
      return AsyncFunction(`return (${code.replace(/[\s;]+$/, "")}\n)`);
    } catch {
      // Not an expression.
    }
    try {
      (0, eval)(`throw null;\n${code}`);
    } catch (error) {
      if (error === null) return () => (0, eval)(code);
    }
    return AsyncFunction(code);
  }

  /** @param {string} _key @param {unknown} value @returns {unknown} */
  function plain(_key, value) {
    if (typeof value === "bigint" || value instanceof Error) return String(value);
    if (value instanceof Element) return value.outerHTML;
    if (value instanceof Node) return value.textContent;
    if (value instanceof Map) return Object.fromEntries(value);
    const isList = value instanceof Set || value instanceof NodeList || value instanceof HTMLCollection;
    return isList ? [...value] : value;
  }

  let value = await compile()();
  if (typeof value === "function") value = await value();
  value = plain("", value);
  const text = typeof value === "object" ? JSON.stringify(value, plain) : String(value);
  return [text.slice(0, maxChars), text.length];
})
