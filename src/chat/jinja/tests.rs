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

/// Each expected text is what Jinja 3.1 gives.
#[test]
fn operators_tests_filters_and_methods_are_pythons() {
    let cases = [
        (
            "{{ none is iterable }} {{ 'a' is sequence }} {{ {} is sequence }} {{ true is number }}",
            "False True True True",
        ),
        (
            "{{ 1e-05 }} {{ 'x' ~ (1e22) ~ [2.5e-7] }} {{ 1e-05 | string }} {{ [1e-05] | join }}",
            "1e-05 x1e+22[2.5e-07] 1e-05 1e-05",
        ),
        ("{{ '%s=%03d' % ('a', 7) }} {{ -7 % 3 }} {{ (2 + 5) % 4 * 2 }} {{ ('%s' % 'a') ~ 7 % 4 }}", "a=007 2 6 a3"),
        (
            "{{ 'a b  c '.rsplit(none, 1) }} {{ 'a.b.c'.rsplit('.', maxsplit=1) }} {{ 'a=b'.partition('=') }}",
            "['a b', 'c'] ['a.b', 'c'] ('a', '=', 'b')",
        ),
        (
            "{{ 'éab'.index('b') }} {{ 'éab'.find('a', -1) }} {{ [4, 5].index(5) }} {{ 'ab'.removeprefix('a') }}",
            "2 -1 1 b",
        ),
        ("{{ [1] | tojson(indent='\\t') }} {{ {1: 1e-05} | tojson }}", "[\n\t1\n] {\"1\": 1e-05}"),
        (
            "{{ 'yes' if [] | select else 'no' }} {% set g = [1] | map('string') %}{{ g | list }}{{ g | list }}",
            "yes ['1'][]",
        ),
        ("{{ '<' + '<' | safe }} {{ 'a\\n\\nb\\n' | indent(2, true) }}|{{ missing | length }}", "&lt;<   a\n\n  b\n|0"),
        (
            "{% raw %}\n{{ a % b }}{% endraw %}{% for a, b in ({'k': 1}.items()) if b %}{{ a }}{% endfor %}",
            "\n{{ a % b }}k",
        ),
    ];
    for (template, expected) in cases {
        assert_eq!(render(template, &json!({})).as_deref(), Ok(expected), "{template}");
    }
    assert!(render("{% for tool in none %}{% endfor %}", &json!({})).is_err());
}
