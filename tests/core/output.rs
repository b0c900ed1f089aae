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
    assert_written_alike((0.1_f32, 1e300, c"bytes", std::time::Duration::ZERO));
    assert_written_alike((
        BTreeMap::from([(Newtype(-1), true)]),
        BTreeMap::from([(false, 1)]),
        BTreeMap::from([(Form::Unit, ())]),
    ));
    assert_written_alike(RawValue::from_string(r#"{"a": 1.50}"#.into()).unwrap());

    let error = ToolOutput::json(&BTreeMap::from([((1, 2), 3)])).unwrap_err().to_string();
    assert!(error.contains("what it returned cannot be written as JSON"), "{error}");
}

#[test]
fn a_number_that_json_lacks_is_an_error_and_never_null() {
    let outputs = [
        ToolOutput::json(&f64::NAN),
        ToolOutput::json(&[Some(f32::INFINITY)]),
        ToolOutput::json(&BTreeMap::from([("low", f64::NEG_INFINITY)])),
    ];
    for (output, number) in outputs.into_iter().zip(["NaN", "inf", "-inf"]) {
        let error = output.unwrap_err().to_string();
        assert!(error.contains(&format!("it holds the number {number},")), "{error}");
    }

    let session = modis_tools::Session::new();
    let means = session.stored_state::<std::sync::Mutex<Vec<Option<f64>>>>("means").unwrap();
    means.lock().unwrap().push(None);
    assert!(session.save_state().is_ok());
    means.lock().unwrap().push(Some(f64::NAN));
    let error = session.save_state().unwrap_err().to_string();
    assert!(error.contains("`means` cannot be saved") && error.contains("NaN"), "{error}");
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_value_is_written_alike(object in any_object()) {
        assert_written_alike(object);
    }
}
