use super::{samples::sample, *};
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

const CHATML: &str = "{% for m in messages %}<|go|>{{ m.role }}\n{{ m.content }}\
    {% for call in m.tool_calls %}[{{ call.function.name }}]{% endfor %}<|end|>\n{% endfor %}\
    {% if add_generation_prompt %}<|go|>assistant\n{% endif %}";

fn rendering(template: &str, conversation: Value) -> Result<Rendering, Failure> {
    let template = ChatTemplate { source: template.into(), named_tokens: Vec::new().into() };
    InProcess.render(&template, &Conversation::of_sample(&conversation), Detail::Parts)
}

#[track_caller]
fn assert_trained(template: &str, letters: &str, expected: &[&str], source: MaskSource) {
    let found = rendering(template, sample(letters)).unwrap();
    let spans: Vec<_> = found.assistant_spans.iter().map(|span| &found.text[span.clone()]).collect();
    assert_eq!((&spans[..], found.mask_source), (expected, source), "{:?}", found.text);
}

#[test]
fn a_turn_runs_from_the_generation_prompt_through_its_closing_marker() {
    assert_trained(CHATML, "suavb", &["In Norway.<|end|>", " In Peru.\n<|end|>"], MaskSource::Inferred);
    assert_trained(CHATML, "uctev>", &["[locate]<|end|>", "<|end|>"], MaskSource::Inferred);
    assert_trained(CHATML, "su>", &[], MaskSource::Inferred);
    let with_trailer = CHATML.replace("{% endif %}", "{% else %}<|eof|>{% endif %}");
    assert_trained(&with_trailer, "uava", &["In Norway.<|end|>"; 2], MaskSource::Inferred);
    let without_marker = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n\n{% endfor %}{{ 'assistant:' if add_generation_prompt }}";
    assert_trained(without_marker, "uava", &[" In Norway."; 2], MaskSource::Inferred);
}

#[test]
fn a_template_that_rewrites_earlier_turns_leaves_its_mask_in_doubt() {
    let thinks_last = CHATML
        .replace("{{ m.content }}", "{{ '<think></think>' if loop.last and m.role == 'assistant' }}{{ m.content }}");
    assert_trained(&thinks_last, "ua", &["<think></think>In Norway.<|end|>"], MaskSource::Inferred);
    assert_trained(
        &thinks_last,
        "uava",
        &["In Norway.<|end|>", "<think></think>In Norway.<|end|>"],
        MaskSource::InDoubt,
    );
    let prompts_otherwise = CHATML.replace("assistant\n{% endif %}", "assistant\n<think>{% endif %}");
    assert_trained(&prompts_otherwise, "ua", &["In Norway.<|end|>"], MaskSource::InDoubt);
    let returns = CHATML.replace("<|end|>", "{{ '<|return|>' if loop.last and m.role == 'assistant' else '<|end|>' }}");
    assert_trained(&returns, "uava", &["In Norway.<|end|>", "In Norway.<|return|>"], MaskSource::InDoubt);
}

#[test]
fn generation_blocks_are_taken_as_they_are() {
    let marked = "{% for m in messages %}<{% if m.role == 'assistant' %}\n  {%- generation %}\n{{ m.content }} {% endgeneration -%}\n{% endif %}>{% endfor %}";
    assert_trained(marked, "uava", &["In Norway. "; 2], MaskSource::Marked);
}

#[test]
fn a_final_message_is_continued_as_in_transformers() {
    let continued = |template: &str| {
        let messages = json!([{ "role": "user", "content": "a" }, { "role": "assistant", "content": "It is " }]);
        rendering(template, json!({ "messages": messages, "continue_final_message": true })).map(|found| found.text)
    };
    assert!(continued(CHATML).unwrap().ends_with("assistant\nIt is "));
    assert!(continued(&CHATML.replace("m.content", "m.content | trim")).unwrap().ends_with("assistant\nIt is"));
    assert!(continued("{{ messages[0].content }}").unwrap_err().message.contains("leaves it out"));
}

#[test]
fn a_message_that_is_left_out_is_told_from_one_that_is_escaped() {
    let dropped = |template| rendering(template, sample("sub")).unwrap().dropped;
    assert_eq!(dropped("{% for m in messages[1:] %}{{ m.content | tojson }}{% endfor %}"), [0]);
    assert_eq!(dropped("nothing"), [0, 1, 2]);
}

const SKIPPING: &str = "{% for m in messages if m.role != skip and not m.name %}<|go|>{{ m.role }}\n{{ m.content }}<|end|>\
    {% endfor %}{% if add_generation_prompt %}<|go|>assistant\n{% endif %}";

#[test]
fn a_conversation_is_read_alike_whatever_came_before_it() {
    let turn = |role, content| json!({"role": role, "content": content});
    let answer = turn("assistant", "user");
    let conversations = [
        json!({"messages": [turn("user", "Hello"), answer]}),
        json!({"messages": [turn("user", "go"), answer]}),
        json!({"messages": [turn("user", " "), answer]}),
        json!({"messages": [{"role": "user", "content": [{"text": "go"}, {"text": "on"}]}, answer]}),
        json!({"messages": [turn("system", "go"), answer]}),
        json!({"messages": [{"role": "user", "content": "go", "name": "x"}, answer]}),
        json!({"messages": [turn("user", "go"), answer], "skip": "user"}),
        json!({"messages": [turn("user", "go"), answer], "skip": "assistant"}),
        json!({"messages": [turn("user", "go"), answer], "continue_final_message": true}),
    ];
    let read = |conversation: &Value| rendering(SKIPPING, conversation.clone()).unwrap();
    for last in &conversations {
        // A new thread remembers nothing.
        let alone = std::thread::scope(|scope| scope.spawn(|| read(last)).join().unwrap());
        for first in &conversations {
            read(first);
            assert_eq!(read(last), alone, "{last} after {first}");
        }
    }
}

/// Few roles and texts, so that conversations often share a skeleton, or nearly do.
fn any_conversation() -> impl Strategy<Value = Value> {
    let content = prop_oneof![
        4 => select(["Hello", "go", "user"].map(Value::from).to_vec()),
        1 => select(vec![json!(" "), json!(null), json!([{"text": "go"}, {"text": "on"}])]),
    ];
    let role = select(&["user", "assistant", "system"][..]);
    let message = (role, content, 0..8).prop_map(|(role, content, form)| match form {
        0 => json!({"role": role, "content": content, "name": "x"}),
        1 => json!({"content": content, "role": role}),
        _ => json!({"role": role, "content": content}),
    });
    (vec(message, 1..3), 0..12).prop_map(|(messages, setting)| match setting {
        0 => json!({"messages": messages, "skip": "user"}),
        1 => json!({"messages": messages, "skip": "assistant"}),
        2 => json!({"messages": messages, "continue_final_message": true}),
        3 => json!({"messages": messages, "add_generation_prompt": true}),
        _ => json!({"messages": messages}),
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]
    #[test]
    fn a_run_of_conversations_is_read_as_each_is_alone(
        template in select(&[
            SKIPPING,
            "{% for m in messages %}{% for key in m %}<{{ m[key] }}>{% endfor %}{% endfor %}",
            "{% for m in messages[1 if add_generation_prompt else 0:] %}{{ m.role }}: {{ m.content }}\n{% endfor %}",
        ][..]),
        conversations in vec(any_conversation(), 24),
    ) {
        for conversation in conversations {
            let read = || rendering(template, conversation.clone());
            // A new thread remembers nothing.
            let alone = std::thread::scope(|scope| scope.spawn(read).join().unwrap());
            // Only a message to continue can be refused: it may have no text, or be left out.
            prop_assert!(alone.is_ok() || conversation["continue_final_message"] == true, "{:?}", alone);
            prop_assert_eq!(read(), alone, "{}", conversation);
        }
    }
}
