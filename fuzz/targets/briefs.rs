//! Briefs, summaries and feature lists are read or refused without a panic.
#![no_main]

use rulekeep_plans::brief::Brief;
use rulekeep_plans::features::{FeatureList, State};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Brief::read("plan.md", bytes, None).map(|brief| brief.contract(None));
    let _ = rulekeep_plans::summary::read("SUMMARY.md", bytes);
    if let Ok(list) = FeatureList::read("feature_list.json", bytes)
        && let Some(first) = list.features().first()
    {
        let edited = FeatureList::read("feature_list.json", &list.with_state(first, State::InProgress));
        assert_eq!(edited.unwrap().features().len(), list.features().len());
    }
});
