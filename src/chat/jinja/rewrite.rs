//! Changes a template's source where MiniJinja has no hook. Lines keep their numbers.

use minijinja::{
    Error,
    machinery::{
        Token,
        ast::{BinOpKind, Call, CallArg, Expr, Macro, Stmt},
        parse, tokenize,
    },
    syntax::SyntaxConfig,
};
use regex::Regex;
use std::{ops::Range, sync::LazyLock};

/// A filter around each `{% generation %}` block.
pub const GENERATION: &str = "__generation";
/// Functions in place of `~`, `%` and `+`, and around what a loop goes over.
pub const CONCAT: &str = "__concat";
pub const MODULO: &str = "__modulo";
pub const ADD: &str = "__add";
pub const ITERATE: &str = "__iterate";

pub struct Rewritten {
    pub source: String,
    pub has_generation_blocks: bool,
}

pub fn with_python_semantics(source: &str, syntax: &SyntaxConfig) -> Result<Rewritten, Error> {
    // Jinja reads every line end as LF.
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    // It also keeps the newline after `{% raw %}`.
    static RAW: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\{%[-+]?\s*raw\s*)%\}").expect("this expression is valid"));
    let source = if source.contains("endraw") { RAW.replace_all(&source, "$1+%}").into_owned() } else { source };
    let mut edits = Edits::of(&source);
    edits.generation_tags(syntax);
    let has_generation_blocks = !edits.list.is_empty();
    let source = edits.applied();

    let marks_safe = |(token, _)| matches!(token, Token::Ident("safe" | "e" | "escape"));
    let has_markup = tokenize(&source, false, syntax.clone()).map_while(Result::ok).any(marks_safe);
    let mut edits = Edits { has_markup, ..Edits::of(&source) };
    edits.statement(&parse(&source, super::NAME, syntax.clone())?);
    Ok(Rewritten { source: edits.applied(), has_generation_blocks })
}

struct Edits<'s> {
    source: &'s str,
    /// Those at one place apply in this order.
    list: Vec<(Range<usize>, String)>,
    /// Whether a string can be marked safe, which changes what `+` does.
    has_markup: bool,
}

fn end_of(expression: &Expr<'_>) -> usize {
    expression.span().end_offset as usize
}

impl<'s> Edits<'s> {
    fn of(source: &'s str) -> Self {
        Edits { source, list: Vec::new(), has_markup: false }
    }

    fn applied(mut self) -> String {
        self.list.sort_by_key(|(range, _)| (range.start, range.end));
        let mut edited = String::new();
        let mut done = 0;
        for (range, text) in &self.list {
            edited.extend([self.source.get(done..range.start).unwrap_or_default(), text]);
            done = range.end;
        }
        edited + &self.source[done..]
    }

    fn insert(&mut self, at: usize, text: String) {
        self.list.push((at..at, text));
    }

    /// The next `word` after an expression. Only brackets and spaces can come between.
    fn after(&self, expression: &Expr<'_>, word: &str) -> Option<Range<usize>> {
        let at = end_of(expression) + self.source.get(end_of(expression)..)?.find(word)?;
        Some(at..at + word.len())
    }

    fn generation_tags(&mut self, syntax: &SyntaxConfig) {
        let mut starts_block = false;
        for (token, span) in tokenize(self.source, false, syntax.clone()).map_while(Result::ok) {
            let place = span.start_offset as usize..span.end_offset as usize;
            match token {
                // As in transformers, the block is a scope of its own.
                Token::Ident("generation") if starts_block => {
                    self.list.push((place, format!("filter {GENERATION} %}}{{% with")))
                }
                Token::Ident("endgeneration") if starts_block => {
                    self.list.push((place, "endwith %}{% endfilter".into()))
                }
                _ => {}
            }
            starts_block = matches!(token, Token::BlockStart);
        }
    }

    fn statements(&mut self, statements: &[Stmt<'_>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt<'_>) {
        match statement {
            Stmt::Template(template) => self.statements(&template.children),
            Stmt::EmitExpr(emit) => self.expression(&emit.expr),
            Stmt::ForLoop(block) => {
                if let Some(keyword) = self.after(&block.target, "in") {
                    self.insert(keyword.end, format!(" {ITERATE}("));
                    self.insert(end_of(&block.iter), ")".into());
                }
                self.expressions([&block.iter].into_iter().chain(&block.filter_expr));
                self.statements(&block.body);
                self.statements(&block.else_body);
            }
            Stmt::IfCond(block) => {
                self.expression(&block.expr);
                self.statements(&block.true_body);
                self.statements(&block.false_body);
            }
            Stmt::WithBlock(block) => {
                self.expressions(block.assignments.iter().map(|(_, value)| value));
                self.statements(&block.body);
            }
            Stmt::Set(set) => self.expression(&set.expr),
            Stmt::SetBlock(block) => self.statements(&block.body),
            Stmt::FilterBlock(block) => self.statements(&block.body),
            Stmt::Macro(definition) => self.definition(definition),
            Stmt::CallBlock(block) => {
                self.call(&block.call);
                self.definition(&block.macro_decl);
            }
            _ => {}
        }
    }

    fn definition(&mut self, definition: &Macro<'_>) {
        self.expressions(&definition.defaults);
        self.statements(&definition.body);
    }

    fn call(&mut self, call: &Call<'_>) {
        self.expression(&call.expr);
        self.arguments(&call.args);
    }

    fn arguments(&mut self, arguments: &[CallArg<'_>]) {
        self.expressions(arguments.iter().map(|argument| match argument {
            CallArg::Pos(value) | CallArg::Kwarg(_, value) | CallArg::PosSplat(value) | CallArg::KwargSplat(value) => {
                value
            }
        }));
    }

    fn expressions<'e, 'a: 'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr<'a>>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    fn expression(&mut self, expression: &Expr<'_>) {
        match expression {
            Expr::BinOp(operation) => match operation.op {
                BinOpKind::Concat => self.as_call(expression, "~", CONCAT),
                BinOpKind::Rem => self.as_call(expression, "%", MODULO),
                BinOpKind::Add if self.has_markup => self.as_call(expression, "+", ADD),
                _ => self.expressions([&operation.left, &operation.right]),
            },
            Expr::Var(_) | Expr::Const(_) => {}
            Expr::Slice(slice) => {
                self.expressions(
                    [&slice.expr].into_iter().chain([&slice.start, &slice.stop, &slice.step].into_iter().flatten()),
                );
            }
            Expr::UnaryOp(operation) => self.expression(&operation.expr),
            Expr::Compare(chain) => {
                self.expressions([&chain.expr].into_iter().chain(chain.ops.iter().map(|step| &step.expr)))
            }
            Expr::IfExpr(choice) => {
                self.expressions([&choice.test_expr, &choice.true_expr].into_iter().chain(&choice.false_expr))
            }
            Expr::Filter(filter) => {
                self.expressions(&filter.expr);
                self.arguments(&filter.args);
            }
            Expr::Test(test) => {
                self.expression(&test.expr);
                self.arguments(&test.args);
            }
            Expr::GetAttr(access) => self.expression(&access.expr),
            Expr::GetItem(access) => self.expressions([&access.expr, &access.subscript_expr]),
            Expr::Call(call) => self.call(call),
            Expr::List(list) => self.expressions(&list.items),
            Expr::Tuple(tuple) => self.expressions(&tuple.items),
            Expr::Map(map) => self.expressions(map.keys.iter().chain(&map.values)),
        }
    }

    /// Turns `a ~ b ~ c` into one call, since nested ones could pass the parser's limit.
    fn as_call(&mut self, whole: &Expr<'_>, operator: &str, function: &str) {
        let start = whole.span().start_offset;
        self.insert(start as usize, format!(" {function}("));
        self.insert(end_of(whole), ")".into());
        let mut rest = whole;
        while let Expr::BinOp(operation) = rest
            && rest.span().start_offset == start
            && matches!(
                (&operation.op, operator),
                (BinOpKind::Concat, "~") | (BinOpKind::Rem, "%") | (BinOpKind::Add, "+")
            )
        {
            self.list.extend(self.after(&operation.left, operator).map(|place| (place, ",".to_owned())));
            self.expression(&operation.right);
            rest = &operation.left;
        }
        self.expression(rest);
    }
}
