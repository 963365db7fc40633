use crate::{folder_with, run, run_in};
use serde_json::json;

#[test]
fn why_explains_boundaries_tokens_and_ids() {
    let first = run(&["why", "strawberry", "--format", "json"], "").json()["boundaries"][0].clone();
    assert_eq!(
        [&first["at"], &first["cause"], &first["lost"]["rank"], &first["won"]["rank"]],
        [&json!(3), &json!("outranked"), &json!(969), &json!(496)]
    );
    assert_eq!(run(&["why", "strawberry", "--token", "raw", "--format", "json"], "").json()["cause"], "outranked");

    let ran = run(&["why", "--ids", "267,1059,15717", "--format", "json"], "");
    assert_eq!((ran.code, &ran.json()["canonical"], &ran.json()["ids"]), (1, &json!(false), &json!([496, 675, 15717])));
    assert_eq!(run(&["why", "--ids", "-"], "[496, 675, 15717]").code, 0);
}

#[test]
fn seam_and_diff_exit_1_on_a_difference() {
    assert_eq!([run(&["seam", "http:", "//"], "").code, run(&["seam", "hello", " world"], "").code], [1, 0]);
    let ran = run(&["diff", "gpt2", "gpt2", "--pattern", "cl100k", "--format", "json"], "");
    assert_eq!((ran.code, &ran.json()["same"], &ran.json()["stage"]), (1, &json!(false), &json!("split")));
    let ran = run(&["diff", "tiny", "tiny"], "");
    assert!(ran.code == 0 && ran.out.contains("proved"));
}

fn chat_with(template: &str, args: &[&str]) -> crate::Ran {
    let folder = folder_with(&[
        ("m/vocab.json", br#"{"<s>": 0, "<unk>": 1, "h": 2, "i": 3, ">": 4}"#),
        ("m/tokenizer_config.json", json!({ "bos_token": "<s>", "chat_template": template }).to_string().as_bytes()),
        (
            "chat.json",
            "\u{FEFF}{\"messages\": [{\"role\": \"user\", \"content\": \"hi\"}], \"tools\": [\"h\"]}\r\n".as_bytes(),
        ),
    ]);
    run_in(folder.path(), &[&["encode", "-t", "m", "--chat", "chat.json"], args].concat(), "")
}

#[test]
fn a_chat_is_rendered_with_its_tools_and_checked_for_a_doubled_bos() {
    let template = "{{ bos_token }}{{ tools[0] }}{{ messages[0].content }}{% if add_generation_prompt %}>{% endif %}";
    assert_eq!(chat_with(template, &["--add-generation-prompt"]).out, "0 2 2 3 4\n");
    let ran = chat_with(template, &["--add-special", "--format", "json"]);
    assert!(ran.err.contains("BOS is doubled"));
    assert_eq!(ran.json()["sources"][2], json!({ "source": "message", "message": 0, "tokens": [3, 5] }));
}

#[cfg(target_os = "linux")]
#[test]
fn a_template_that_eats_memory_is_stopped() {
    let bomb = "{% set n = namespace(s='x' * 1000000) %}{% for i in range(60) %}{% set n.s = n.s ~ n.s %}{% endfor %}";
    chat_with(bomb, &[]).assert_refused("the chat template failed");
}

#[test]
fn a_message_without_content_is_pointed_out_whether_or_not_the_template_minds() {
    for template in ["{{ messages[0].content }}", "{{ 'h' + messages[0].content }}"] {
        let folder = folder_with(&[
            ("m/vocab.json", br#"{"<unk>": 0, "h": 1}"#),
            ("m/chat_template.jinja", template.as_bytes()),
            ("chat.json", br#"[{"role": "user", "text": "h"}]"#),
        ]);
        let ran = run_in(folder.path(), &["encode", "-t", "m", "--chat", "chat.json"], "");
        assert!(ran.err.contains("Message 1 has no `content` (it has: role, text)."), "{}", ran.err);
    }
}

#[test]
fn a_ban_applies_to_the_nearest_tokenizer_and_dropout_to_its_seed() {
    let ran = run(&["compare", "-t", "gpt2", "-t", "gpt2", "--ban", " the", "in the", "--format", "json"], "");
    assert_eq!([0, 1].map(|row| ran.json()["tokenizers"][row]["tokens"].clone()), [2, 3]);
    assert_eq!(run(&["encode", "-t", "gpt2", "--ban", "#262", " the"], "").out, "256 258\n");
    run(&["encode", "--ban", "no such token", "a"], "").assert_refused("is not a token");

    let with_seed = |seed| run(&["encode", "--dropout", "0.5", "--seed", seed, "strawberry jam on toast"], "").out;
    assert_eq!(with_seed("1"), with_seed("1"));
    assert_ne!(with_seed("1"), with_seed("2"));
    run(&["encode", "--dropout", "1.5", "a"], "").assert_refused("from 0 to 1");
}

#[test]
fn why_counts_spellings_that_are_too_many_to_list() {
    let reply = run(&["why", "-t", "gpt2", "strawberry", "--alternatives", "2", "--format", "json"], "").json();
    assert_eq!([&reply["ways"], &reply["fewest"]], [238, 3]);
    assert_eq!(reply["alternatives"][0]["ids"], json!([301, 1831, 8396]));
    assert!(run(&["why", &"a".repeat(2000), "--alternatives", "1"], "").out.contains("× 10^"));
}

#[test]
fn why_lists_every_divergence_of_some_ids() {
    // `str` and `·jam` are each given as two tokens.
    let reply = run(&["why", "--ids", "267,81,675,15717,503,309", "--format", "json"], "").json();
    assert_eq!(reply["divergences"], json!([{ "given": [0, 2], "ids": [0, 1] }, { "given": [4, 6], "ids": [3, 4] }]));
}
