use crate::chat::render;
use serde_json::json;

#[test]
fn renders_as_python_does() {
    let context = json!({ "tool": { "b": "é<'", "a": [1, 2.0, null, true], "c": {} } });
    let cases = [
        ("{{ tool | tojson }}", r#"{"b": "é<'", "a": [1, 2.0, null, true], "c": {}}"#),
        ("{{ tool.a[:1] | tojson(indent=2) }}{{ tool.b | tojson(ensure_ascii=true) }}", "[\n  1\n]\"\\u00e9<'\""),
        ("{{ tool | tojson(sort_keys=true, separators=(',', ':')) }}", r#"{"a":[1,2.0,null,true],"b":"é<'","c":{}}"#),
        ("{{ tool.a }} {{ tool.a[2] }} {{ true }}", "[1, 2.0, None, True] None True"),
        ("  {% generation %}\r\n{{ ' x '.strip().upper() }}{%- endgeneration %}\n", "X"),
    ];
    for (template, expected) in cases {
        assert_eq!(render(template, &context).as_deref(), Ok(expected));
    }
}

#[test]
fn a_template_is_bounded_and_has_no_files() {
    let cases = [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "instructions"),
        ("{% for a in range(99999) %}{{ 'x' * 9999 }}{% endfor %}", "16 MiB"),
        ("{% include 'Cargo.toml' %}", "non-existing template"),
        ("{{ raise_exception('roles must alternate') }}", "roles must alternate (line 1)"),
    ];
    for (template, cause) in cases {
        let error = render(template, &json!({})).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
