//! State that is saved from one session and restored in another.

use std::collections::HashMap;
use std::sync::Mutex;

use modis_tools::Session;
use serde_json::{Value, json};

type Notes = Mutex<Vec<String>>;

fn restored(saved: Value) -> Session {
    let session = Session::new();
    session.restore_state(serde_json::from_value(saved).unwrap());
    session
}

fn saved(session: &Session) -> Value {
    session.save_state().unwrap().into()
}

#[test]
fn changes_are_saved_and_unused_keys_are_kept() {
    let session = restored(json!({ "notes": ["milk"], "other": { "a": 1 } }));
    session.child().stored_state::<Notes>("notes").unwrap().lock().unwrap().push("eggs".into());
    assert_eq!(saved(&session), json!({ "notes": ["milk", "eggs"], "other": { "a": 1 } }));
    assert_eq!(saved(&session.fork()), json!({}));
}

#[test]
fn what_a_session_holds_wins_over_what_is_restored() {
    let session = restored(json!({ "notes": ["new"] }));
    session.restore_state(restored(json!({ "notes": ["old"], "count": 1 })).save_state().unwrap());
    assert_eq!(saved(&session), json!({ "notes": ["new"], "count": 1 }));
}

#[test]
fn state_that_was_only_looked_at_gives_way_to_what_is_restored() {
    let old = || restored(json!({ "notes": ["old"] })).save_state().unwrap();
    let looked_at = || {
        let session = Session::new();
        (session.stored_state::<Notes>("notes").unwrap(), session)
    };
    let (_, session) = looked_at();
    session.restore_state(old());
    assert_eq!(saved(&session), json!({ "notes": ["old"] }));

    let (notes, session) = looked_at();
    notes.lock().unwrap().push("new".into());
    session.restore_state(old());
    assert_eq!(saved(&session), json!({ "notes": ["new"] }));

    notes.lock().unwrap().clear();
    session.restore_state(old());
    assert_eq!(saved(&session), json!({ "notes": [] }));
}

#[test]
fn poisoned_state_goes_back_to_what_was_last_saved() {
    let poison = |session: &Session| {
        let notes = session.stored_state::<Notes>("notes").unwrap();
        let half_a_change = std::thread::spawn(move || {
            let mut notes = notes.lock().unwrap();
            notes.push("half".into());
            notes.remove(9)
        });
        half_a_change.join().unwrap_err();
    };
    let session = Session::new();
    poison(&session);
    assert_eq!(saved(&session), json!({}));

    session.stored_state::<Notes>("notes").unwrap().lock().unwrap().push("milk".into());
    session.save_state().unwrap();
    poison(&session);
    assert_eq!(saved(&session), json!({ "notes": ["milk"] }));
    assert_eq!(*session.stored_state::<Notes>("notes").unwrap().lock().unwrap(), ["milk"]);
}

#[test]
fn state_of_another_type_is_refused_unquoted_and_not_lost() {
    let session = restored(json!({ "notes": "hunter2" }));
    let error = session.stored_state::<u8>("notes").unwrap_err();
    assert_eq!(
        error.to_string(),
        "the stored state `notes` is no `u8`: what was saved has another shape"
    );
    assert_eq!(*session.stored_state::<String>("notes").unwrap(), "hunter2");
    let error = session.stored_state::<u8>("notes").unwrap_err();
    assert_eq!(
        error.to_string(),
        "the stored state `notes` is no `u8`: it is in use as another type"
    );
}

#[test]
fn state_that_is_no_json_names_its_key() {
    let session = Session::new();
    let grid = session.stored_state::<Mutex<HashMap<(u8, u8), u8>>>("grid").unwrap();
    grid.lock().unwrap().insert((0, 0), 1);
    let error = session.save_state().unwrap_err();
    assert_eq!(error.to_string(), "the stored state `grid` cannot be saved: key must be a string");
}
