//! What a tool returns is written exactly as serde_json would write it.

use std::collections::BTreeMap;

use modis_tools::{ToolCall, ToolOutput, ToolResult};
use modis_tools_tests::seeded;
use proptest::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::agreement::any_object;

#[track_caller]
fn assert_written_alike(value: impl Serialize) {
    let result = ToolResult::new(&ToolCall::new("1", "t", ""), ToolOutput::json(&[&value]));
    assert_eq!(result.content(), serde_json::to_string(&[&value]).unwrap());
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Unit,
    Newtype(Option<u128>),
    Tuple(char, ()),
    Struct {
        #[serde(rename = "a \"quoted\" key")]
        field: Newtype,
    },
    Empty {},
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Newtype(i8);

#[test]
fn every_form_that_serde_has_is_written_alike() {
    let forms = [
        Form::Unit,
        Form::Newtype(Some(u128::MAX)),
        Form::Tuple('\n', ()),
        Form::Struct { field: Newtype(-1) },
        Form::Empty {},
    ];
    assert_written_alike(forms);
    assert_written_alike((0.1_f32, f64::NAN, 1e300, c"bytes", std::time::Duration::ZERO));
    assert_written_alike((
        BTreeMap::from([(Newtype(-1), true)]),
        BTreeMap::from([(false, 1)]),
        BTreeMap::from([(Form::Unit, ())]),
    ));
    assert_written_alike(RawValue::from_string(r#"{"a": 1.50}"#.into()).unwrap());

    let error = ToolOutput::json(&BTreeMap::from([((1, 2), 3)])).unwrap_err().to_string();
    assert!(error.contains("what it returned cannot be written as JSON"), "{error}");
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_value_is_written_alike(object in any_object()) {
        assert_written_alike(object);
    }
}
