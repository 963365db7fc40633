use super::*;
use crate::{
    Options, Tokenizer,
    chat::*,
    load::{Loader, open},
    model::StepKind,
    testing::{awkward_text, seeded},
    vocab::TokenKind,
};
use proptest::prelude::*;
use serde_json::json;

const ALL: std::ops::Range<usize> = 0..usize::MAX;

fn from_json(model: serde_json::Value, mut rest: serde_json::Value) -> Tokenizer {
    rest["model"] = model;
    Loader::new().open_bytes("test", rest.to_string().as_bytes()).unwrap()
}

/// Lower-cases, marks spaces, falls back to bytes for `é`, and starts with `<s>`.
fn small_bpe() -> Tokenizer {
    let tokens =
        ["<unk>", "<s>", "<0xC3>", "<0xA9>", "▁", "a", "b", "c", "d", "A", "bc", "ab", "cd", "abcd", "▁a", "\n"];
    let vocab: serde_json::Map<_, _> =
        tokens.iter().zip(0..).map(|(token, id)| (token.to_string(), json!(id))).collect();
    let bos = json!({ "SpecialToken": { "id": "<s>", "type_id": 0 } });
    let text = json!({ "Sequence": { "id": "A", "type_id": 0 } });
    from_json(
        json!({ "vocab": vocab, "merges": ["b c", "a b", "c d", "ab cd", "▁ a"], "unk_token": "<unk>", "byte_fallback": true }),
        json!({
            "added_tokens": [{ "content": "<s>", "special": true }],
            "normalizer": { "type": "Lowercase" },
            "pre_tokenizer": { "type": "Metaspace", "replacement": "▁" },
            "decoder": { "type": "Metaspace", "replacement": "▁" },
            "post_processor": {
                "type": "TemplateProcessing", "single": [bos, text], "pair": [bos, text],
                "special_tokens": { "<s>": { "id": "<s>", "ids": [1], "tokens": ["<s>"] } },
            },
        }),
    )
}

fn wordpiece() -> Tokenizer {
    let vocab = json!({ "[UNK]": 0, "a": 1, "ab": 2, "##b": 3, "##c": 4, "##d": 5, "c": 6, ".": 7 });
    let model = json!({ "vocab": vocab, "unk_token": "[UNK]", "continuing_subword_prefix": "##" });
    from_json(model, json!({ "pre_tokenizer": { "type": "BertPreTokenizer" } }))
}

fn unigram() -> Tokenizer {
    let vocab = json!([["<unk>", 0.0], ["a", -1.0], ["b", -5.0], ["c", -3.0], ["ab", -2.0], ["bc", -2.5]]);
    from_json(json!({ "vocab": vocab, "unk_id": 0 }), json!({}))
}

fn causes(tokenizer: &Tokenizer, text: &str) -> Vec<(usize, &'static str)> {
    boundaries(tokenizer, text.into(), ALL)
        .unwrap()
        .iter()
        .map(|boundary| (boundary.at, boundary.cause.name()))
        .collect()
}

#[test]
fn each_boundary_has_its_cause() {
    let cl100k = open("cl100k").unwrap();
    let found = boundaries(&cl100k, "strawberry".into(), ALL).unwrap();
    assert_eq!(
        found[0].sentence.to_string(),
        "st + r (rank 496) took the r at step 3, before r + a (rank 969) could merge."
    );
    let digits = &boundaries(&cl100k, "12345".into(), ALL).unwrap()[0];
    assert_eq!((digits.at, digits.rule.as_deref()), (3, Some("the cl100k pattern: digits go in groups of at most 3")));
    assert_eq!(causes(&cl100k, "qz<|endoftext|>"), [(1, "no-merge"), (2, "added-token")]);
    assert_eq!(causes(&small_bpe(), "aé"), [(1, "fallback"), (2, "fallback")]);
    assert_eq!(causes(&wordpiece(), "abc."), [(2, "longest-prefix"), (3, "split")]);
    assert_eq!(causes(&unigram(), "abc"), [(1, "best-path")]);
    assert_eq!(causes(&open("tiny").unwrap(), "ab"), [(1, "lookup")]);
}

#[test]
fn a_split_names_the_splitter_that_made_it() {
    let rules: Vec<_> = boundaries(&wordpiece(), "a c.".into(), ALL)
        .unwrap()
        .into_iter()
        .filter_map(|boundary| boundary.rule)
        .collect();
    assert_eq!(rules, ["cut out whitespace", "isolate punctuation"]);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn each_cause_agrees_with_the_walk(which in 0..5_usize, text in prop_oneof![awkward_text().boxed(), "([a-dé .]|<s>){0,12}".boxed()]) {
        let tokenizer = [|| open("gpt2").unwrap(), || open("o200k").unwrap(), small_bpe, wordpiece, unigram][which]();
        let mut walk = tokenizer.walk(&text).unwrap();
        let found = boundaries(&tokenizer, text.as_str().into(), ALL).unwrap();
        prop_assert_eq!(found.len(), walk.final_ids().len().saturating_sub(1));
        let mut queues = vec![walk.queue().collect::<Vec<_>>()];
        let mut steps = Vec::new();
        while let Some(step) = walk.merge() {
            queues.push(walk.queue().collect());
            steps.push(step);
        }
        for boundary in found {
            let [left, right] = &boundary.sides;
            let best_across = queues.iter().flatten().filter(|pair| pair.right.at.start == right.at.start).map(|pair| pair.rank).min();
            let is_fixed = boundary.sides.iter().any(|side| walk.piece_of(side).fixed.is_some());
            let stands_in = |side: &crate::model::Span| matches!(tokenizer.vocab().kind(side.id.unwrap()), Some(TokenKind::ByteFallback | TokenKind::Unknown));
            prop_assert_eq!(boundary.cause == Cause::AddedToken, is_fixed);
            prop_assert_eq!(boundary.cause == Cause::Split, !is_fixed && left.piece != right.piece);
            match boundary.cause {
                Cause::Outranked => {
                    let number = boundary.step.unwrap();
                    let (lost, won) = (boundary.lost.unwrap(), boundary.won.unwrap());
                    let is_queued = |queue: &[crate::model::Pair]| queue.iter().any(|pair| pair.right.at.start == right.at.start && lost == pair.clone().into());
                    prop_assert!(is_queued(&queues[number - 1]) && !is_queued(&queues[number]));
                    prop_assert!(won == steps[number - 1].pair().unwrap().into() && won.rank <= lost.rank && best_across == Some(lost.rank));
                }
                Cause::NoMerge => prop_assert_eq!(best_across, None),
                Cause::Fallback => prop_assert!(stands_in(left) || stands_in(right)),
                Cause::LongestPrefix | Cause::BestPath => {
                    let step = &steps[boundary.step.unwrap() - 1];
                    prop_assert!(matches!(step.kind, StepKind::Prefix | StepKind::BestPath) && step.made[0] == *left);
                }
                _ => {}
            }
        }
    }
}

#[test]
fn says_why_a_token_was_not_used() {
    let cl100k = open("cl100k").unwrap();
    let small = small_bpe();
    let cases = [
        (&cl100k, "strawberry", "raw", Reason::Outranked),
        (&cl100k, "strawberry", "#496", Reason::Used),
        (&cl100k, "strawberry", "st", Reason::Absorbed),
        (&cl100k, "strawberry", "awbe", Reason::NotInVocabulary),
        (&cl100k, "strawberry", "jam", Reason::NotInText),
        (&cl100k, "12345", "34", Reason::Split),
        (&cl100k, "<|endoftext|>", "text", Reason::AddedToken),
        (&small, "A", "A", Reason::Normalizer),
        (&small, "abcd", "abcd", Reason::Unreachable),
        (&unigram(), "abc", "ab", Reason::OtherChoice),
    ];
    for (tokenizer, text, token, reason) in cases {
        assert_eq!(why_not(tokenizer, text.into(), token).unwrap()[0].reason, reason, "{token} in {text}");
    }
    let as_text = Options::default().parse_special(false).input("<|endoftext|>");
    assert_eq!(why_not(&cl100k, as_text, "<|endoftext|>").unwrap()[0].reason, Reason::NotMatched);
    let rival = &why_not(&cl100k, "strawberry".into(), "raw").unwrap()[0];
    assert_eq!((rival.at, rival.step), (Some(2), Some(3)));
    assert_eq!(why_not(&small, "d bc".into(), "c").unwrap()[0].at, Some(3), "counted in the original text");
    assert_eq!(why_not(&wordpiece(), "abc".into(), "c").unwrap()[0].id, Some(4), "the one for inside a word");
}

#[test]
fn checks_ids_and_tries_the_usual_suspects() {
    let cl100k = open("cl100k").unwrap();
    let small = small_bpe();
    let options = Options::default();
    let check = check_ids(&cl100k, &[267, 1059, 15717], None, options).unwrap();
    assert_eq!(
        (check.text.as_str(), &check.ids[..], check.divergence),
        ("strawberry", &[496, 675, 15717][..], Some(0))
    );
    assert!(check_ids(&small, &[1, 14], None, options).unwrap().canonical, "the template is recognised");

    let as_text = cl100k.encode(options.parse_special(false).input("<|endoftext|>")).unwrap();
    let cases = [
        (&cl100k, &[508, 1419][..], None, Suspect::Pattern("gpt2")),
        (&cl100k, &[24748], Some("hello"), Suspect::PrefixSpace),
        (&cl100k, &as_text, None, Suspect::SpecialsAsText),
        (&small, &[1, 1, 14], None, Suspect::DoubledBos),
        (&small, &[11], None, Suspect::NoPrefixSpace),
        (&small, &[4, 9], Some("A"), Suspect::NoNormalizer),
    ];
    for (tokenizer, ids, text, suspect) in cases {
        let check = check_ids(tokenizer, ids, text, options).unwrap();
        assert!(!check.canonical && check.suspects.contains(&suspect), "{check:?}");
    }
    let without_bos = check_ids(&small, &[14], Some("a"), options.add_special(true)).unwrap();
    assert_eq!(without_bos.suspects, [Suspect::NoTemplate]);
}

#[test]
fn aligns_ids_by_the_text_that_they_cover() {
    let groups = align_ids(open("cl100k").unwrap().vocab(), &[267, 1059, 15717, 0], &[496, 675, 15717, 0]);
    let groups: Vec<_> = groups.into_iter().map(|group| (group.places, group.is_same)).collect();
    assert_eq!(groups, [([0..2, 0..2], false), ([2..3, 2..3], true), ([3..4, 3..4], true)]);
}

#[test]
fn finds_unstable_seams_and_tails() {
    let cl100k = open("cl100k").unwrap();
    let options = Options::default();
    assert!(seam(&cl100k, "hello", " world", options).unwrap().stable);
    assert!(!seam(&cl100k, "http:", "//", options).unwrap().stable);
    let marker = seam(&cl100k, "Hi ", "### Assistant:", options).unwrap();
    assert_eq!((marker.second[0], marker.second_in_context[0]), (14711, 17010));

    let tail = unstable_tail(&cl100k, &("word ".repeat(100) + "http:"), options).unwrap();
    assert_eq!(tail.from, Some(504));
    assert!(tail.extensions.contains(&cl100k.encode("://").unwrap()[0]));
}

#[test]
fn a_chat_says_where_each_token_comes_from_and_warns() {
    let mut tokenizer = small_bpe();
    let conversation: Conversation =
        r#"[{"role": "ab", "content": "ab"}, {"role": "c", "content": "d<s>"}]"#.parse().unwrap();
    assert_eq!(Chat::new(&tokenizer, &conversation, Options::default()), Err(ChatError::NoTemplate));

    let template = "{{ bos_token }}{% for m in messages %}{{ m.role }}\n{{ m.content }}\n{% endfor %}";
    tokenizer.about.chat_templates.push(("default".into(), template.into()));
    tokenizer.about.named_tokens.push(("bos_token".into(), "<s>".into()));
    let chat = Chat::new(&tokenizer, &conversation, Options::default().add_special(true)).unwrap();
    assert_eq!(chat.text, "<s>ab\nab\nc\nd<s>\n");
    let expected = [(0..1, Source::PostProcessor), (1..5, Source::Template), (5..6, Source::Message(0))];
    assert_eq!(chat.runs[..3], expected);
    let warnings: Vec<_> = chat.warnings.iter().map(ToString::to_string).collect();
    assert!(
        warnings[0].starts_with("BOS is doubled")
            && warnings[1].starts_with("Message 2 (c) spells the special token <s>")
    );
}

#[test]
fn a_request_to_a_server_is_read_as_transformers_would_get_it() {
    let request = json!({
        "messages": [{ "role": "a", "content": null, "reasoning": "b" }],
        "chat_template_kwargs": { "enable_thinking": false },
    });
    let plain = json!({
        "messages": [{ "role": "a", "reasoning": "b", "thinking": "b", "reasoning_content": "b" }],
        "enable_thinking": false,
    });
    assert_eq!(Conversation::from_json(request.clone()), Conversation::from_json(plain));
    let mut tokenizer = small_bpe();
    let template = "{{ messages[0].content }}{{ messages[0].reasoning_content }} {{ enable_thinking }}";
    tokenizer.about.chat_templates.push(("default".into(), template.into()));
    let chat = Chat::new(&tokenizer, &Conversation::from_json(request).unwrap(), Options::default());
    assert_eq!(chat.unwrap().text, "b False");
}

#[test]
fn audits_a_vocabulary() {
    let audit = |tokenizer: &Tokenizer| Audit::of(tokenizer, &Lineage::of(tokenizer.model()));
    let cl100k = audit(&open("cl100k").unwrap());
    assert_eq!([FindingKind::IdHole, FindingKind::Unreachable].map(|kind| cl100k.count(kind)), [16, 0]);
    assert_eq!(
        audit(&small_bpe()).findings.iter().map(|finding| (finding.kind, finding.ids.clone())).next(),
        Some((FindingKind::Unreachable, vec![13]))
    );

    let faulty = Loader::new().pattern(Some("none")).open_bytes("faulty", b"YQ== 0\nYQ== 1\n= 2\n").unwrap();
    let kinds = [FindingKind::MissingByte, FindingKind::DuplicateToken, FindingKind::EmptyToken, FindingKind::IdHole];
    assert_eq!(kinds.map(|kind| audit(&faulty).count(kind)), [255, 1, 1, 1]);
}

#[test]
fn marks_what_each_stage_did() {
    let changes = |tokenizer: &Tokenizer, text: &str, stage| {
        let parts = mark_stage(&tokenizer.stages(text).unwrap(), stage);
        parts.into_iter().flat_map(|part| part.fragments).map(|fragment| fragment.change).collect::<Vec<_>>()
    };
    use crate::pipeline::Stage;
    use Change::*;
    assert_eq!(changes(&small_bpe(), "Ab c", Stage::Normalize), [Changed, Kept, Kept, Kept]);
    assert_eq!(changes(&small_bpe(), "Ab c", Stage::Split), [Inserted, Kept, Kept, Changed, Kept]);
    assert_eq!(changes(&wordpiece(), " a c", Stage::Split), [Dropped, Kept, Dropped, Kept]);
}

#[test]
fn the_audit_tells_a_whole_piece_from_what_nothing_reaches() {
    let model = json!({ "vocab": { "a": 0, "b": 1, " ": 2, "ab": 3, "a b": 4 }, "merges": [], "ignore_merges": true });
    let tokenizer = from_json(model, json!({ "pre_tokenizer": { "type": "WhitespaceSplit" } }));
    let audit = Audit::of(&tokenizer, &Lineage::of(tokenizer.model()));
    let found: Vec<_> = audit.findings.iter().map(|finding| (finding.kind, &finding.ids[..])).collect();
    assert_eq!(found, [(FindingKind::Unreachable, &[4][..]), (FindingKind::WholePieceOnly, &[3])]);
    assert_eq!(tokenizer.encode("ab a b").unwrap(), [3, 0, 1]);
}

#[test]
fn roles_come_from_the_template_the_model_or_the_spelling() {
    let roles = |tokenizer: Tokenizer| tokenizer.roles().map(|role| role.id.map(|id| (id, role.is_guessed)));
    assert_eq!(roles(small_bpe()), [Some((1, false)), None, None, Some((0, false))]);
    assert_eq!(roles(open("cl100k").unwrap()), [None, Some((100257, true)), None, None]);
}

#[test]
fn says_why_final_neighbours_stay_apart() {
    let reasons = |tokenizer: Tokenizer, text| {
        let walk = tokenizer.walk(text).unwrap();
        let spans: Vec<_> = walk.final_spans_from(0).collect();
        spans.windows(2).map(|two| why_apart(&walk, &two[0], &two[1]).to_string()).collect::<Vec<_>>()
    };
    let expected = ["straw is no token", "awberry is no token", "in different pieces"];
    assert_eq!(reasons(open("cl100k").unwrap(), "strawberry jam"), expected);
    let model = json!({ "vocab": { "a": 0, "b": 1, "ab": 2 }, "merges": [] });
    assert_eq!(reasons(from_json(model, json!({})), "ab"), ["no such merge"]);
}

#[test]
fn a_text_in_passages_gets_the_verdicts_of_its_whole_walk() {
    let text = "The strawberry, raw and sweet, was in the raw bowl. Where's the other one?  Then draw é 12 more, and rather more.";
    for name in
        ["cl100k", "tests/references/bpe.model", "tests/references/wordpiece.json", "tests/references/unigram.json"]
    {
        let tokenizer = crate::load::open(name).unwrap();
        let walk = tokenizer.walk(text).unwrap();
        let rules = SplitRules::new(&tokenizer, text.into()).unwrap();
        assert!(super::passages::cut(&tokenizer, text.into()).len() > 3, "{name}");
        let tokens = tokenizer.vocab().tokens().filter(|token| token.bytes().len() > 1);
        for token in tokens.filter(|token| memchr::memmem::find(walk.text(), token.bytes()).is_some()) {
            let case = super::unused::Case::new(&tokenizer, text.into(), token, &walk);
            let places = memchr::memmem::find_iter(walk.text(), token.bytes()).take(20);
            let whole = Vec::from_iter(places.map(|at| case.judge(&rules, at..at + token.bytes().len())));
            let in_passages = why_not(&tokenizer, text.into(), &format!("#{}", token.id())).unwrap();
            let facts = |verdicts: &[Verdict]| Vec::from_iter(verdicts.iter().map(|it| (it.at, it.reason, it.step)));
            assert_eq!(facts(&in_passages), facts(&whole), "{token} in {name}");
        }
    }
}
