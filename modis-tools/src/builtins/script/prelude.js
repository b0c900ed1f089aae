/// <reference lib="esnext" />
// Gives a script its globals, and the worker the functions with which it drives the script.
((
  /** @type {(tool: string, args: string) => void} */ sendCall,
  /** @type {(line: string) => void} */ sendLog,
  /** @type {string} */ code,
  /** @type {string[]} */ toolNames,
  /** @type {number[]} */ seed,
  /** @type {number} */ started,
) => {
  const { parse, stringify, rawJSON } = /** @type {any} */ (JSON);

  // Whatever could differ in a replay comes from the journal, or is not there.
  let now = started;
  let [a, b, c, counter] = seed;
  Math.random = () => {
    // The generator is sfc32.
    const next = (((a + b) | 0) + counter++) | 0;
    [a, b, c] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + next) | 0];
    return (next >>> 0) / 2 ** 32;
  };
  Date.now = () => now;
  const clock = new Proxy(Date, {
    apply: (real) => new real(now).toString(),
    construct: (real, args, kind) => Reflect.construct(real, args.length ? args : [now], kind),
  });
  Date.prototype.constructor = clock;
  Reflect.deleteProperty(globalThis, "WeakRef");
  Reflect.deleteProperty(globalThis, "FinalizationRegistry");

  // The engine has no `Intl`. It would ignore a time zone, and sort `Z` before `a`.
  const refuseOptions = (/** @type {string} */ name, /** @type {unknown} */ options) => {
    if (options) throw new TypeError(`${name} takes no options here, since there is no Intl`);
  };
  for (const part of /** @type {const} */ (["", "Date", "Time"])) {
    const name = /** @type {const} */ (`toLocale${part}String`);
    const plain = Date.prototype[name];
    Date.prototype[name] = function (/** @type {unknown[]} */ ...args) {
      refuseOptions(name, args[1]);
      return plain.call(this);
    };
  }
  const compare = String.prototype.localeCompare;
  const folded = (/** @type {unknown} */ text) =>
    `${text}`.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  String.prototype.localeCompare = function (/** @type {any[]} */ ...args) {
    refuseOptions("localeCompare", args[2]);
    return compare.call(folded(this), folded(args[0])) || compare.call(this, args[0]);
  };

  /** Reads JSON. An integer that a number would round, such as a long id, becomes a BigInt. */
  function read(/** @type {string} */ json) {
    if (!/\d{16}/.test(json)) return parse(json);
    /** @type {(key: string, value: unknown, text: {source: string}) => unknown} */
    const exact = (_, value, { source }) =>
      typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
        ? BigInt(source)
        : value;
    return parse(json, exact);
  }

  // Long ids survive a script's own use of JSON too. Its author cannot always tell whether a
  // result is a value or its text, so parsing a value gives it back.
  JSON.parse = (json, reviver) => {
    if (typeof json === "object") return json;
    return typeof reviver === "function" ? parse(json, reviver) : read(json);
  };
  /** @type {any} */ (BigInt.prototype).toJSON = function () {
    return rawJSON(`${this}`);
  };
  // Many MCP tools give their JSON as text, whose fields would silently be undefined.
  /** @type {(plain: object, key: string | symbol, text: unknown) => unknown} */
  const get = (plain, key, text) => {
    const isJson = typeof text === "string" && /^\s*[{[]/.test(text) && !(key in plain);
    if (isJson && typeof key === "string" && text.includes(`"${key}":`)) {
      throw new TypeError(`cannot read '${key}' of JSON text: pass it through JSON.parse first`);
    }
    return Reflect.get(plain, key, text);
  };
  Object.setPrototypeOf(String.prototype, new Proxy({}, { get }));

  /**
   * Writes JSON, without silently turning anything into `{}` or null.
   * @param {unknown} whole
   * @param {(what: string) => unknown} unwritable Gives what stands for a value with no JSON form.
   * @returns {string | undefined}
   */
  function write(whole, unwritable) {
    return stringify(whole, (/** @type {string} */ _, /** @type {unknown} */ value) => {
      if (typeof value === "number") return Number.isFinite(value) ? value : unwritable(`${value}`);
      // `slice` can leave half of an emoji, which no other reader of JSON takes.
      if (typeof value === "string") return value.toWellFormed();
      if (typeof value !== "object") return value;
      if (value instanceof Promise) return unwritable("a promise that lacks its `await`");
      if (value instanceof Map) return Object.fromEntries(value);
      if (value instanceof Set || value instanceof Iterator) return [...value];
      return value instanceof Error ? { ...value, message: value.message } : value;
    });
  }

  /** @returns {string} */
  function show(/** @type {unknown} */ value) {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return write(value, String) ?? "undefined";
    } catch {
      return "[an object with no JSON form]";
    }
  }

  /**
   * Each call's promise, and the error for it, which is made early so that it has the call's line.
   * @type {({resolve: (value: unknown) => void, reject: (error: Error) => void, error: Error} | null)[]}
   */
  const calls = [];
  let made = 0;
  const tool = (/** @type {string} */ name) => (/** @type {unknown} */ args) => {
    const refuse = (/** @type {string} */ what) => {
      throw new TypeError(`the arguments of ${name} hold ${what}`);
    };
    const json = write(args ?? {}, refuse) ?? refuse("nothing that JSON can say");
    const error = new Error();
    return new Promise((resolve, reject) => {
      // Counted last, so that a call which fails to be sent takes no other's result.
      calls[made] = { resolve, reject, error };
      sendCall(name, json);
      made++;
    });
  };
  const known = Object.create(null);
  for (const name of toolNames) known[name] = tool(name);
  const isName = (/** @type {string | symbol} */ key) =>
    typeof key === "string" && key !== "then" && key !== "toJSON";
  /**
   * Any other name goes to the registry too, which knows `orders.lookup`, or names the nearest.
   * @type {(name: string) => unknown}
   */
  const other = (name) =>
    new Proxy(tool(name), {
      get: (call, key) =>
        isName(key) && !(key in call) ? other(`${name}.${String(key)}`) : Reflect.get(call, key),
    });
  const tools = new Proxy(known, {
    get: (_, key) => known[key] ?? (isName(key) ? other(String(key)) : undefined),
  });

  const log = (/** @type {unknown[]} */ ...values) =>
    sendLog(values.map(show).join(" ").toWellFormed());
  Object.assign(globalThis, {
    tools,
    console: { log, info: log, warn: log, error: log, debug: log, dir: log, table: log },
    Date: clock,
    performance: { now: () => now - started, timeOrigin: started },
  });

  /** Why promises were rejected that nothing handles. @type {Map<unknown, unknown>} */
  const unhandled = new Map();
  /** @type {{json?: string} | undefined} */
  let returned;

  return {
    async start(/** @type {() => Promise<unknown>} */ script) {
      returned = { json: write(await script(), String) };
    },

    /** @type {(index: number, time: number, text: string, errorKind?: string) => void} */
    settle(index, time, text, errorKind) {
      const call = calls[index];
      [calls[index], now] = [null, time];
      if (errorKind === undefined) call?.resolve(read(text));
      else call?.reject(Object.assign(call.error, { message: text, kind: errorKind }));
    },

    /** @type {(promise: unknown, reason: unknown, isHandled: boolean) => void} */
    track(promise, reason, isHandled) {
      if (isHandled) unhandled.delete(promise);
      else unhandled.set(promise, reason);
    },

    /** What the script returned, once no call is left. Until then it could handle any failure. */
    outcome() {
      for (const reason of unhandled.values()) throw reason;
      if (returned) return returned.json;
      // With no memory left, the engine drops a promise's reactions. This throws if that is why.
      new ArrayBuffer(1 << 16);
      throw "it waits for a promise that nothing will settle";
    },

    /** @returns {string} */
    describe(/** @type {any} */ thrown) {
      // The engine throws null when it has no memory left to make an error.
      if (thrown === null) return "The script failed: out of memory, or it threw null";
      const [, line, column] = /\bscript:(\d+):?(\d*)/.exec(thrown?.stack) ?? [];
      const failed = `The script failed${line ? ` at line ${line}` : ""}`;
      if (thrown instanceof Error && "kind" in thrown) {
        return `${failed} (${thrown.kind}): ${thrown.message}`;
      }
      // The engine says "not a function" without saying what, and a script may be one long line.
      const text = code.split("\n")[Number(line) - 1] ?? "";
      const from = Math.max(0, Math.min(Number(column) - 80, text.length - 120));
      const there = text.slice(from, from + 120).trim();
      return `${failed}: ${show(thrown)}${there && `\nThe code there: ${there}`}`;
    },
  };
});
