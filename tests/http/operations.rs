//! Names, filters, parameters and bodies of imported operations.

use modis_tools::ToolRegistry;
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::{
    arguments_of, component, document, echo, json_body, json_of, names, registry_of,
};

/// The tool `op`, which posts to an echo server.
async fn posting(path: &str, mut operation: Value) -> ToolRegistry {
    operation["operationId"] = "op".into();
    registry_of(document(json!({"paths": {path: {"post": operation}}})).with_base_url(echo().await))
}

#[tokio::test]
async fn space_around_a_base_url_is_no_part_of_it() {
    let api = document(json!({"paths": {"/a": {"get": {"operationId": "op"}}}}));
    let base = echo().await;
    let [clean, pasted] = [format!("{base}/v2"), format!(" {base}/v2/ \n")]
        .map(|url| registry_of(api.clone().with_base_url(url)));
    assert_eq!(json_of(call(&pasted, "op", "{}").await), json_of(call(&clean, "op", "{}").await));
}

#[test]
fn every_operation_gets_a_name_of_its_own() {
    let named = |id: Value| json!({"get": {"operationId": id}});
    let api = document(json!({"paths": {
        "/a": named(json!("list")), "/b": named(json!("list")), "/c": named(json!("list_2")),
        "/d": named(json!("repos/get")), "/e": named(json!("repos.get")),
        "/f": named(json!(" Find a pet\n")), "/g": named(json!(404)), "/h": named(json!("一覧")),
        "/i/{id}": {"delete": {}}, "/i/id": {"delete": {"operationId": ""}}, "x-note": 1,
    }}));
    let expected = [
        "list",
        "list_3",
        "list_2",
        "repos/get",
        "repos.get_2",
        "Find_a_pet",
        "404",
        "一覧",
        "delete_i_id",
        "delete_i_id_2",
    ];
    assert_eq!(registry_of(api.clone()).names(), expected);
    assert_eq!(names(&api.allow_operation("GET /b").import().unwrap()), ["list_3"]);
}

#[test]
fn filters_take_names_tags_and_routes() {
    let operation = |id, tag| json!({"operationId": id, "tags": [tag]});
    let api = document(json!({"paths": {
        "/pets": {"get": operation("listPets", "pets"), "delete": operation("dropPets", "pets")},
        "/users": {"get": operation("listUsers", "users")},
    }}));
    let listing = api.clone().allow_operation("list*").import().unwrap();
    assert_eq!(names(&listing), ["listPets", "listUsers"]);
    let safe = api.clone().allow_operation("tag:pets").deny_operation("delete *").import().unwrap();
    assert_eq!(names(&safe), ["listPets"]);
    let error = api.deny_operation("dropPet").import().unwrap_err().to_string();
    assert!(error.starts_with("no operation fits `dropPet`. Did you mean `dropPets`"), "{error}");
}

#[test]
fn a_broken_operation_is_reported_and_the_rest_load() {
    let posting = |schema| json!({"post": {"requestBody": json_body(schema)}});
    let api = document(json!({
        "paths": {
            "/a": posting(component("Missing")),
            "/b": posting(json!({"$ref": "https://other.example/pet.json"})),
            "/c": {"get": {"parameters": [{"$ref": "#/components/parameters/Loop"}]}},
            "/d": {"get": {"parameters": [{"name": "x", "in": "body"}]}},
            "/e": {"get": "text"},
            "/fine": {"get": {"responses": {"200": {"$ref": "#/nowhere"}}}},
        },
        "components": {"parameters": {"Loop": {"$ref": "#/components/parameters/Loop"}}},
    }));
    let imported = api.import().unwrap();
    assert_eq!(names(&imported), ["get_fine"]);
    let reports: Vec<_> = imported.skipped().iter().map(ToString::to_string).collect();
    let expected = [
        "POST /a: the reference `#/components/schemas/Missing` points at nothing",
        "POST /b: the reference `https://other.example/pet.json` is to another document, which is not fetched",
        "GET /c: the reference `#/components/parameters/Loop` leads in a circle, or takes over 32 steps",
        "GET /d: the parameter `x` is in \"body\", an unknown place",
        "GET /e: the operation is not an object",
    ];
    assert_eq!(reports, expected);
}

#[tokio::test]
async fn every_parameter_style() {
    let (list, object) = (json!(["a,", "b"]), json!({"x": 1, "y": 2}));
    let nested = json!({"x": {"y": [1]}});
    for (place, style, explode, value, expected) in [
        ("path", "simple", false, &list, "/a%2C,b"),
        ("path", "simple", false, &object, "/x,1,y,2"),
        ("path", "simple", true, &object, "/x=1,y=2"),
        ("path", "label", false, &list, "/.a%2C,b"),
        ("path", "label", true, &object, "/.x=1.y=2"),
        ("path", "matrix", false, &object, "/;p=x,1,y,2"),
        ("path", "matrix", true, &list, "/;p=a%2C;p=b"),
        ("query", "form", true, &list, "/?p=a%2C&p=b"),
        ("query", "form", true, &object, "/?x=1&y=2"),
        ("query", "form", false, &list, "/?p=a%2C,b"),
        ("query", "spaceDelimited", false, &list, "/?p=a%2C%20b"),
        ("query", "pipeDelimited", false, &object, "/?p=x%7C1%7Cy%7C2"),
        ("query", "deepObject", true, &nested, "/?p%5Bx%5D%5By%5D%5B0%5D=1"),
    ] {
        let parameter =
            json!({"name": "p", "in": place, "style": style, "explode": explode, "schema": {}});
        let path = if place == "path" { "/{p}" } else { "/" };
        let registry = posting(path, json!({"parameters": [parameter]})).await;
        let seen = json_of(call(&registry, "op", json!({"p": value})).await);
        assert_eq!(seen["target"], expected, "{parameter}");
    }
}

#[tokio::test]
async fn clashing_and_odd_names_each_reach_their_own_place() {
    let parameters = json!([
        {"name": "id", "in": "query"},
        {"name": "id", "in": "header"},
        {"name": "page[size]", "in": "query", "schema": {"type": "integer"}},
        {"name": "$filter", "in": "query", "content": {"application/json": {"schema": {}}}},
    ]);
    let body = json_body(json!({"properties": {"id": {"type": "integer"}}}));
    let registry = posting("/{id}", json!({"parameters": parameters, "requestBody": body})).await;
    let arguments = json!({
        "id": "a", "id_query": "b", "id_header": "c", "page_size": "5", "filter": [1], "body": {"id": 4},
    });
    let seen = json_of(call(&registry, "op", arguments).await);
    assert_eq!(seen["target"], "/a?id=b&page%5Bsize%5D=5&%24filter=%5B1%5D");
    assert_eq!([&seen["headers"]["id"], &seen["body"]], ["c", r#"{"id":4}"#]);
}

#[test]
fn an_operations_parameter_replaces_its_paths() {
    let limit = |most| json!({"name": "limit", "in": "query", "schema": {"maximum": most}});
    let item = json!({
        "parameters": [limit(10), {"name": "sort", "in": "query"}],
        "get": {"parameters": [limit(50)], "summary": "List.", "description": "All.", "deprecated": true},
    });
    let registry = registry_of(document(json!({"paths": {"/": item}})));
    assert_eq!(arguments_of(&registry, "get"), ["limit", "sort"]);
    let definition = &registry.definitions()[0];
    assert_eq!(definition.parameters()["properties"]["limit"]["maximum"], 50);
    assert_eq!(definition.description(), "Deprecated. List.\n\nAll.");
}

#[tokio::test]
async fn bodies_of_each_media_type() {
    let fields =
        json!({"schema": {"properties": {"a": {}}}, "encoding": {"a": {"style": "deepObject"}}});
    let (list, bare) = (json!({"schema": {"type": "array"}}), json!({}));
    for (media_type, content, arguments, expected) in [
        ("application/merge-patch+json", &fields, json!({"a": null}), r#"{"a":null}"#),
        ("application/json", &list, json!({"body": [1]}), "[1]"),
        ("application/x-www-form-urlencoded", &fields, json!({"a": {"b": 1}}), "a%5Bb%5D=1"),
        ("application/xml", &fields, json!({"body": "<a/>"}), "<a/>"),
        ("image/png", &bare, json!({"body": {"base64": "AAE="}}), "\0\u{1}"),
    ] {
        let registry =
            posting("/", json!({"requestBody": {"content": {media_type: content}}})).await;
        let seen = json_of(call(&registry, "op", arguments).await);
        assert_eq!([&seen["body"], &seen["headers"]["content-type"]], [expected, media_type]);
        assert_eq!(json_of(call(&registry, "op", json!({})).await)["body"], "");
    }
}

#[tokio::test]
async fn a_path_may_name_its_parameters_as_a_router_does() {
    let parameters = json!([{"name": "id", "in": "path"}]);
    let registry = posting("/users/:id/:undo", json!({"parameters": parameters})).await;
    let seen = json_of(call(&registry, "op", json!({"id": "7"})).await);
    assert_eq!(seen["target"], "/users/7/:undo");
}
