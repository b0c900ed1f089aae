//! A short run of the stress benchmark's mixed calls.

#[path = "../../benches/stress/mixed.rs"]
mod mixed;
#[path = "../../benches/stress/tools.rs"]
mod tools;

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn each_of_many_mixed_calls_gets_its_own_result_and_effect() {
    let mut mix = mixed::Mix::new(17);
    mix.run(8_000).await;
    let tally = mix.tally();
    let fates = mixed::Fate::Dropped as usize + 1;
    assert_eq!(tally.len(), fates, "a call should have ended in each way: {tally:?}");
}
