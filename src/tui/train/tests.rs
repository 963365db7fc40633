use crate::tui::testing::Driver;
use std::time::Duration;

fn train() -> Driver {
    let mut driver = Driver::new("cl100k", "strawberry jam");
    driver.press("4");
    driver
}

/// On the corpus `aaabdaaabac`.
fn textbook() -> Driver {
    let mut driver = train();
    driver.press("> > > >");
    driver
}

#[test]
fn each_step_learns_one_merge_and_says_why() {
    let mut driver = textbook();
    driver.shows("step 0/7").shows("1× a a a b d a a a b a c").shows("▶ a + a 4 ━").shows("a + a wins: it occurs 4");
    driver
        .press("→")
        .shows("step 1/7")
        .shows("1× aa a b d aa a b a c")
        .shows("Its 4 uses overlap, so it saved 2 tokens.");
    driver.shows("a + b wins a tie of 2 pairs").shows("= aa + a 2").shows("256 a + a 4×");
    driver.press("→ →").shows("1× aaab d aaab a c").shows("Corpus tokens ─ 5").shows("█ 45%, • unseen 38%");
    driver.press("End").shows("step 7/7").shows("No pair is left");
}

#[test]
fn stepping_back_restores_the_screen() {
    let mut driver = train();
    let start = driver.screen();
    let third = driver.press("→ → →").screen();
    assert_eq!(driver.press("→ ←").screen(), third);
    assert_eq!(driver.press("End Home").screen(), start);
    assert_eq!(driver.press(": 3 Enter").screen(), third);
}

#[test]
fn plays_to_the_end() {
    let mut driver = textbook();
    driver.press("Space").shows("step 1/7").wait(Duration::from_millis(500)).shows("step 2/7");
    (0..9).for_each(|_| _ = driver.wait(Duration::from_millis(500)));
    driver.shows("step 7/7").hides("/s");
}

#[test]
fn the_test_sentence_follows_training_and_typing() {
    let mut driver = textbook();
    driver.shows("8 bytes → 8 tokens").press("→ → →").shows("8 bytes → 3 tokens").shows("ab aaab aa");
    driver.press("e").type_text("b").shows("9 bytes → 4 tokens").press("Esc ←").shows("9 bytes → 5 tokens");
}

#[test]
fn the_vocabulary_so_far_opens_in_walk_and_compare() {
    textbook().press("→ → → Enter End").shows("trained, 3 m").shows("ab aaab aa").shows("257 258 256");
    textbook().press("→ → c").shows("trained, 2 merges").shows("cl100k").hides("Pair counts");
    textbook().press("c 4 → c").shows("trained, 0 merges").shows("trained, 1 merge").shows("cl100k");
}

#[test]
fn trains_on_typed_pasted_and_saved_text() {
    let mut driver = train();
    driver.press("E Ctrl-l Esc").shows("the corpus is empty").press("→ Enter").shows("no vocabulary yet");
    driver.press("E").type_text("xy xy").press("Esc").shows("x + y wins").shows("your text · 2 words");
    driver.paste("\u{1B}[2J\u{1B}[2J").shows("‹ESC›");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.txt");
    std::fs::write(&path, "\u{FEFF}qzqzqz").unwrap();
    driver.press("o").paste(path.to_str().unwrap()).press("Enter").shows("1× q z q z q z").shows("q + z wins");
}

#[test]
fn the_pattern_and_alphabet_can_be_changed() {
    let mut driver = train();
    driver.paste("é é").shows("2 words · bytes · split gpt2").shows("‹C3› + ‹A9›");
    driver.press("b").shows("· + é is the only pair").press("r r r").shows("1 word · characters · split none");
}

#[test]
fn scrolls_to_the_rarest_word_and_back() {
    let mut driver = train();
    let start = driver.press(">").shows("words 1–").screen();
    driver.press(&"↓ ".repeat(60)).hides("2×").hides("words 1–");
    assert_eq!(driver.press(&"↑ ".repeat(90)).screen(), start);
}

#[test]
fn a_click_on_a_merge_goes_back_to_it() {
    textbook().press("End").point_at("257", None).shows("step 2/7");
}

#[test]
fn no_size_panics() {
    for keys in ["", "> End", "> > > → →", "> > > > e", "E", "o", ":", "P a", "E Ctrl-l a Esc"] {
        let mut driver = train();
        driver.press(keys);
        for (width, height) in
            [0, 30, 31, 49, 50, 76, 300].into_iter().flat_map(|width| (0..20).map(move |h| (width, h)))
        {
            driver.resize(width, height);
        }
        driver.resize(80, 24).shows("4 Train");
    }
}

#[test]
fn a_textbooks_example_is_on_screen_and_opens_in_walk() {
    let mut driver = train();
    driver
        .press("< < <")
        .shows("6× n e w e s t </w>")
        .shows("it is met before s + t")
        .press(": 5 Enter")
        .shows("low est</w>");
    driver.press("Ctrl-s").type_text("a.json").press("Enter").shows("no format has an end-of-word symbol");
    driver.press("Esc Enter").shows("␃ stands for </w>").press("End").shows("low est␃");
}

#[test]
fn a_tokenizer_is_continued_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = train();
    let path = folder.path().join("more.json");
    driver.press("> > > t").type_text("gpt2").press("Enter").shows("continuing gpt2").press("→ →").shows("(id 50258)");
    driver.press("Ctrl-s").paste(path.to_str().unwrap()).press("Enter").shows("Saved");
    assert_eq!(mergewalk::load::open(path.to_str().unwrap()).unwrap().vocab().len(), 50_259);
    driver
        .press("Ctrl-s")
        .paste(path.to_str().unwrap())
        .press("Enter")
        .shows("exists")
        .press("Esc x")
        .shows("split gpt2");
}

#[test]
fn a_larger_corpus_shows_the_words_that_change() {
    train().press("> : 9 0 Enter").shows("the words that this merge or the next changes").hides("× ,");
}

/// On the corpus of Hugging Face's course.
fn course() -> Driver {
    let mut driver = train();
    driver.press("<");
    driver
}

#[test]
fn wordpiece_shows_the_score_beside_the_count() {
    let mut driver = course();
    driver.press("@").shows("WordPiece on huggingface").shows("▶ ##g + ##s 5 1/20").shows("##u + ##g 20 1/36");
    driver.press("→ → ←").shows("5× h ##u ##gs");
    driver.resumed().shows("WordPiece on huggingface").shows("step 1/9");
}

#[test]
fn unigram_steps_both_ways_and_opens_a_word_in_the_lattice() {
    let mut driver = course();
    driver.press("@ @").shows("hug 0.0714 23.51").shows("loss is 169.8");
    driver.press("→").shows("Pruned next ─ 2 tokens").press("→").shows("Round 1 pruned 2 tokens");
    driver.press("Home ↓ ↓ Enter").shows("Lattice ─ step 0/");
    assert_eq!(driver.app.session.text(), "pun");
    driver.press("Esc").shows("▶ 12× p un").resumed().shows("▶ 12× p un");
}

#[test]
fn one_key_compares_all_three_algorithms() {
    course().press("→ → → &").shows("Alignment").shows("BPE").shows("WordPiece").shows("Unigram");
}

#[test]
fn a_submission_opens_at_its_wrong_step() {
    let file = tempfile::NamedTempFile::with_suffix(".txt").unwrap();
    std::fs::write(&file, "u g\nb u\n").unwrap();
    let mut driver = course();
    driver.run("grade a file").paste(file.path().to_str().unwrap()).press("Enter");
    driver.shows("step 1/").shows("▶ u + n 16").shows("× b + u 4").shows("theirs").shows("At step 2 they merge b + u");
    driver.press("End").hides("theirs").press("n").shows("theirs");
    driver.resumed().shows("× b + u 4").press("x").hides("Grade");
}

#[test]
fn the_chart_gives_the_unseen_cost_of_chosen_sizes() {
    let mut driver = Driver::new("gpt2", "");
    driver
        .resize(120, 36)
        .press("4 Ctrl-p")
        .type_text("vocabulary sizes")
        .press("Enter")
        .type_text("260 90000")
        .press("Enter");
    driver.shows("1 260").shows("90,000 not reached").resumed().resize(120, 36).shows("1 260");
}
