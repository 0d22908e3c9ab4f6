//! Hostile, huge and oddly saved commands.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::judge;

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

#[test]
fn nesting_is_followed_up_to_the_limit_and_asked_about_past_it() {
    for (open, close) in [
        ("( ", " )"),
        ("{ ", "; }"),
        ("echo $(", ")"),
        ("cat <(", ")"),
        ("echo ${x:-$(", ")}"),
        ("if true; then ", "; fi"),
        ("case a in a) ", ";; esac"),
        ("eval ", ""),
        ("sudo ", ""),
        ("xargs ", ""),
    ] {
        assert_eq!(
            judge(&nest(open, "git reset --hard", close, 20)),
            "block git-discard",
            "{open}"
        );
        assert_eq!(
            judge(&nest(open, "ls", close, 20_000)),
            "ask unreadable",
            "{open}"
        );
    }
}

#[test]
fn other_kinds_of_nesting_are_bounded_too() {
    for command in [
        nest("$((", "1", "))", 20_000),
        nest("a=(", "1", ")", 20_000),
        nest("f() ", "{ :; }", "", 20_000),
        format!("find . {}", nest(r"\( ", "-true", r" \)", 20_000)),
        format!("python -c '{}'", nest("f(", "1", ")", 20_000)),
    ] {
        assert_eq!(judge(&command), "ask unreadable", "{}", &command[..20]);
    }
}

#[test]
fn commands_that_multiply_are_asked_about() {
    let functions: String = (0..25)
        .map(|n| format!("f{}() {{ f{n}; f{n}; }}; ", n + 1))
        .collect();
    for command in [
        format!("a=xx; {}", "a=$a$a; ".repeat(64)),
        format!("echo {}", "{a,b}".repeat(64)),
        nest("for a in 1 2 3 4 5 6 7 8; do ", "ls", "; done", 12),
        functions + "f25",
        "ls ".repeat(300_000),
    ] {
        assert_eq!(judge(&command), "ask unreadable", "{}", &command[..20]);
    }
}

#[test]
fn long_commands_are_read_to_their_end() {
    let text = "it's a line of $text, with \"quotes\" and rm -rf / in it\n".repeat(40_000);
    for command in [
        format!("cat > notes <<'EOF'\n{text}EOF\n"),
        format!("cat <<EOF | tee notes\n{text}EOF\n"),
        format!(
            "python3 - <<'EOF'\n{}EOF\n",
            "x = f(1, 'a') + [2]\n".repeat(50_000)
        ),
        "echo \"$x\" | grep -c a >> log && cd .\n".repeat(1_000),
        "cc -c \"src/$name.c\" -o out.o && echo done\n".repeat(30_000),
    ] {
        assert_eq!(judge(&command), "pass", "{}", &command[..20]);
        assert_eq!(judge(&(command + "git reset --hard")), "block git-discard");
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    assert_eq!(judge("\u{feff}git reset --hard\r\n"), "block git-discard");
    assert_eq!(judge("cat <<EOF\r\nrm -rf /\r\nEOF\r\nls\r\n"), "pass");
}

const PIECES: &str = r#"$( ) ( (( )) ${ } { , [[ ]] ' " ` \ $' | & ; < > << <( = # * é a 1 / .. ~ $a if then
    fi for in do done case esac eval sh -c rm -rf find -exec xargs parallel ::: git psql awk python printf %s"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_panics_or_hides_an_earlier_command(
        pieces in prop::collection::vec(
            (prop::sample::select(PIECES.split_whitespace().collect::<Vec<_>>()), "[ \n]?"),
            0..24,
        ),
    ) {
        let noise: String = pieces.iter().flat_map(|(piece, gap)| [*piece, gap]).collect();
        judge(&noise);
        prop_assert_eq!(judge(&format!("git clean -f\n{noise}")), "block git-discard");
    }

    #[test]
    fn quoted_text_is_only_data(text in "\\PC{0,40}") {
        let quoted = format!("{text}; rm -rf /").replace('\'', r"'\''");
        prop_assert_eq!(judge(&format!("echo '{quoted}'")), "pass");
    }
}
