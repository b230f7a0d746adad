use crate::support::Scratch;

#[test]
fn compare_gives_the_published_figures() {
    let here = Scratch::empty();
    let compare = |counts: &[&str]| here.rulekeep(&[&["lab", "compare"], counts].concat());
    compare(&["9/14", "4/15"]).exits(0).says("0.376 (0.017, 0.626)");
    compare(&["4/14", "11/14"]).exits(0).says("p = 0.0213");
    compare(&["0:7"]).exits(0).says("p = 0.0156");
    compare(&["4:0:7:3"]).exits(0).says("difference -0.500").says("p = 0.0156");
    let json = compare(&["9/14", "4/15", "--format", "json"]).json();
    assert_eq!(json.as_object().unwrap().keys().collect::<Vec<_>>(), ["diff", "lo", "hi", "p"]);
    for bad in
        [&["15/14", "1/2"][..], &["0/0", "1/2"], &["1.5/2", "1/2"], &["9/14"], &["1:2:3"], &["0:0:0:0"]]
    {
        assert!(compare(bad).exits(2).stderr.starts_with("error: "), "{bad:?}");
    }
}
