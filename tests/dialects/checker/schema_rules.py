"""The providers' documented rules for tool definitions, which their SDKs' types do not check."""

import re

from jsonschema import Draft202012Validator

FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
NOT_IN_STRICT = {
    *(
        "oneOf",
        "allOf",
        "not",
        "if",
        "then",
        "else",
        "dependentRequired",
        "dependentSchemas",
        "prefixItems",
    ),
    *(
        "patternProperties",
        "propertyNames",
        "minProperties",
        "maxProperties",
        "uniqueItems",
        "contains",
    ),
    *("minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties"),
}
NOT_IN_ANTHROPIC_STRICT = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems"),
}
IN_GEMINI = {
    *(
        "$defs",
        "$ref",
        "type",
        "title",
        "description",
        "enum",
        "items",
        "prefixItems",
        "minItems",
        "maxItems",
    ),
    *("minimum", "maximum", "anyOf", "properties", "additionalProperties", "required"),
}
LOOKAROUND = r"\(\?<?[=!]"


def tools_in(dialect, tools):
    """Each tool as (name, schema, strict)."""
    if dialect == "gemini":
        tools = [tool for group in tools for tool in group["functionDeclarations"]]
    elif dialect == "openai-chat":
        tools = [tool["function"] for tool in tools]
    key = {"anthropic": "input_schema", "gemini": "parametersJsonSchema", "mcp": "inputSchema"}
    return [
        (tool["name"], tool[key.get(dialect, "parameters")], tool.get("strict")) for tool in tools
    ]


def below(node):
    for key in ("properties", "patternProperties", "dependentSchemas"):
        yield from node.get(key, {}).values()
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        yield from node.get(key, [])
    for key in (
        "items",
        "additionalProperties",
        "not",
        "if",
        "then",
        "else",
        "contains",
        "propertyNames",
    ):
        yield node.get(key)


def walk(node):
    if isinstance(node, dict):
        yield node
        for child in below(node):
            yield from walk(child)


def all_nodes(schema):
    return [node for top in (schema, *schema.get("$defs", {}).values()) for node in walk(top)]


def has_type(node, name):
    return name == node.get("type") or isinstance(node.get("type"), list) and name in node["type"]


def broken(rules):
    return [rule for rule, holds in rules.items() if not holds]


def check(dialect, tools):
    tools = tools_in(dialect, tools)
    names = [name for name, _, _ in tools]
    yield from broken(
        {
            "names are unique": len(set(names)) == len(names),
            "names are portable": all(
                re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}", name) for name in names
            ),
            "tool count": len(names)
            <= {"openai-chat": 128, "gemini": 512}.get(dialect, len(names)),
        }
    )
    for name, schema, strict in tools:
        yield from (f"{name}: {rule}" for rule in check_tool(dialect, schema, strict))
    if dialect == "anthropic":
        yield from anthropic_budgets([schema for _, schema, strict in tools if strict])


def check_tool(dialect, schema, strict):
    metaschema = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    if invalid := [f"not 2020-12: {error.message}" for error in metaschema.iter_errors(schema)]:
        yield from invalid
        return
    targets = {f"#/$defs/{name}" for name in schema.get("$defs", {})}
    yield from broken(
        {
            "root is an object": schema.get("type") == "object" and "properties" in schema,
            "root is plain": not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"},
            "references resolve": all(
                node["$ref"] in targets for node in all_nodes(schema) if "$ref" in node
            ),
        }
    )
    for node in all_nodes(schema):
        yield from broken({"arrays have items": not has_type(node, "array") or "items" in node})
        if dialect == "anthropic":
            names = node.get("properties", {})
            yield from broken(
                {
                    "property names": all(
                        re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in names
                    )
                }
            )
        if dialect == "gemini":
            yield from gemini_node(node)
        elif strict:
            yield from strict_node(node)
            yield from anthropic_node(node) if dialect == "anthropic" else openai_node(node)
    if dialect == "gemini":
        yield from broken({"no required cycle": not has_cycle(schema, required_references)})
    elif strict and dialect == "anthropic":
        yield from broken({"no recursion": not has_cycle(schema, references)})
    elif strict:
        yield from openai_sizes(schema)


def strict_node(node):
    is_object = has_type(node, "object")
    return broken(
        {
            "strict keywords": not node.keys() & NOT_IN_STRICT,
            "typed": bool(node.keys() & {"type", "anyOf", "$ref"}),
            "closed": not is_object
            or node.get("additionalProperties") is False
            and "properties" in node,
            "no lookaround": not re.search(LOOKAROUND, node.get("pattern", "")),
            "$ref stands alone": "$ref" not in node or len(node) == 1,
            "anyOf stands apart": "anyOf" not in node or not node.keys() & {"type", "properties"},
        }
    )


def openai_node(node):
    return broken(
        {
            "no default": "default" not in node,
            "format": node.get("format", "date") in FORMATS,
            "all required": set(node.get("required", [])) == set(node.get("properties", {})),
        }
    )


def anthropic_node(node):
    values = [*node.get("enum", []), node.get("const")]
    return broken(
        {
            "no bounds": not node.keys() & NOT_IN_ANTHROPIC_STRICT and node.get("minItems", 0) <= 1,
            "format": node.get("format", "uri") in {*FORMATS, "uri"},
            "primitive values": not any(isinstance(value, list | dict) for value in values),
            "simple pattern": not re.search(r"\\[1-9bB]", node.get("pattern", "")),
        }
    )


def gemini_node(node):
    return broken(
        {
            "Gemini keywords": node.keys() <= IN_GEMINI,
            "one type": not isinstance(node.get("type"), list),
            "enum of strings and numbers": all(
                type(value) in (str, int, float) for value in node.get("enum", [])
            ),
            "$ref stands alone": "$ref" not in node or len(node) == 1,
        }
    )


def levels(node):
    inner = [levels(child) for child in below(node) if isinstance(child, dict)]
    return has_type(node, "object") + max(inner, default=0)


def openai_sizes(schema):
    nodes = all_nodes(schema)
    names = [name for node in nodes for name in node.get("properties", {})]
    enums = [node["enum"] for node in nodes if "enum" in node]
    values = [value for enum in enums for value in enum]
    texts = [*names, *schema.get("$defs", {}), *values, *(node.get("const") for node in nodes)]
    return broken(
        {
            "10 levels": all(
                levels(top) <= 10 for top in (schema, *schema.get("$defs", {}).values())
            ),
            "5,000 properties": len(names) <= 5000,
            "1,000 enum values": len(values) <= 1000,
            "120,000 characters": characters(texts) <= 120_000,
            "15,000 characters": all(
                len(enum) <= 250 or characters(enum) <= 15_000 for enum in enums
            ),
        }
    )


def characters(values):
    return sum(len(value) for value in values if isinstance(value, str))


def anthropic_budgets(schemas):
    nodes = [node for schema in schemas for node in walk(schema)]
    listed = [
        (name, value, node) for node in nodes for name, value in node.get("properties", {}).items()
    ]
    unions = sum("anyOf" in value or isinstance(value.get("type"), list) for _, value, _ in listed)
    return broken(
        {
            "20 strict tools": len(schemas) <= 20,
            "24 optional": sum(name not in node.get("required", []) for name, _, node in listed)
            <= 24,
            "16 unions": unions <= 16,
        }
    )


def references(node):
    return {inner["$ref"] for inner in walk(node) if "$ref" in inner}


def required_references(node):
    """The references that no optional property stands before."""
    optional = [
        value
        for name, value in node.get("properties", {}).items()
        if name not in node.get("required", [])
    ]
    found = {node["$ref"]} if "$ref" in node else set()
    for child in below(node):
        if isinstance(child, dict) and not any(child is value for value in optional):
            found |= required_references(child)
    return found


def has_cycle(schema, leaving):
    graph = {f"#/$defs/{name}": leaving(node) for name, node in schema.get("$defs", {}).items()}
    while ends := [name for name, targets in graph.items() if not targets & graph.keys()]:
        for name in ends:
            del graph[name]
    return bool(graph)


def check_examples(dialect, tools, examples):
    """Arguments that the original schema takes must fit the rewritten one."""
    for (name, schema, strict), example in zip(tools_in(dialect, tools), examples, strict=False):
        if strict and dialect.startswith("openai"):
            # The examples leave out what the model would send as null.
            for node in all_nodes(schema):
                listed = node.get("properties", {})
                node["required"] = [key for key, value in listed.items() if not allows_null(value)]
        for error in Draft202012Validator(schema).iter_errors(example):
            yield f"{name}: shuts out valid arguments: {error.message[:400]}"


def allows_null(node):
    is_typed = (
        has_type(node, "null") and None in node.get("enum", [None]) and node.get("const") is None
    )
    return is_typed or any(allows_null(branch) for branch in node.get("anyOf", []))
