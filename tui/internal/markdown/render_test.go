package markdown

import (
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"belay/internal/screen"
)

func TestMain(m *testing.M) {
	lipgloss.SetColorProfile(termenv.ANSI)
	os.Exit(m.Run())
}

func whole(source string, width int) []screen.Text {
	var s Stream
	s.Append(source)
	return s.Lines(width)
}

func join(lines []screen.Text, show func(screen.Text) string) string {
	shown := make([]string, len(lines))
	for i, line := range lines {
		shown[i] = show(line)
	}
	return strings.Join(shown, "\n")
}

func unstyled(source string, width int) string {
	return join(whole(source, width), screen.Text.Unstyled)
}

// ticks lets a raw string hold backticks, written as ´.
func ticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

func TestBlocks(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"nothing":            {"", ""},
		"line breaks":        {"one\ntwo\n\n\n\nthree\n\n", "one\ntwo\n\nthree"},
		"CRLF":               {"one\r\n\r\n- two\r\n", "one\n\n• two"},
		"wrapped":            {"the cookie has no Secure flag and no SameSite", "the cookie has no Secure flag\nand no SameSite"},
		"heading":            {"## Result #\ntext", "## Result #\ntext"},
		"rule":               {"a\n---\nb", "a\n" + strings.Repeat("─", 30) + "\nb"},
		"own numbers":        {"9. a\n10. b\n\n3) c", "9. a\n10. b\n\n3) c"},
		"nested lists":       {"1. a\n   - b\n     * c\n\n   - d\n2. e", "1. a\n   • b\n     • c\n   \n   • d\n2. e"},
		"hanging item":       {"- the cookie has no Secure flag at all", "• the cookie has no Secure\n  flag at all"},
		"item paragraphs":    {"- a\n\n  b\n- c", "• a\n  \n  b\n• c"},
		"indented list":      {" 1. a\n 2. b", "1. a\n2. b"},
		"quotes":             {"> a\n>\n> > b\n> - c", "> a\n> \n> > b\n> • c"},
		"fence":              {"´´´http\nGET /**a** \n\n\tx\n´´´\nafter", "  http\n  GET /**a** \n  \n      x\nafter"},
		"fence in a fence":   {"´´´´\n´´´\n~~~\n´´´´", "  ´´´\n  ~~~"},
		"open fence":         {"~~~\n# a", "  # a"},
		"broken code":        {"´´´\n" + strings.Repeat("a ", 16), "  " + strings.Repeat("a ", 14) + "\n  a a "},
		"indented code":      {"a\n\n    *b*\n\n      c", "a\n\n  *b*\n  \n    c"},
		"fence in an item":   {"1. a\n   ´´´\n   b\n   ´´´\n   c\n   - d\n2. e", "1. a\n     b\n   c\n   • d\n2. e"},
		"unindented code":    {"1. a\n   ´´´\n- *b*\n   ´´´\n2. c", "1. a\n     - *b*\n2. c"},
		"fence after marker": {"- ´´´\n  a\n  ´´´\n- b", "• \n    a\n• b"},
		"fence in a quote":   {"> ´´´sh\n> *a*\n> ´´´", ">   sh\n>   *a*"},
		"code marks":         {"use ´*a*´, (´b´/´c´) or ´´ ´id´ ´´", "use *a*, (b/c) or ´id´"},
		"link":               {"[a.test](https://b.test/(1)).", "a.test (https://b.test/(1))."},
		"controls":           {"a\x1b[2J\rb\u202e\n\r\r\n\f", `a\x1b[2J\rb\u202e` + "\n" + `\r` + "\n" + `\x0c`},
		"table": {
			"So:\n| a | num |\n|---|--:|\n| ´x|y´ | 1 |\n| \\| | 2 || 3 |",
			"So:\na       num\n───  ──────\nx|y       1\n|    2 || 3",
		},
		"table still growing": {"a | b\n--|--\n1 | 2\n| 3", "a  b\n─  ─\n1  2\n3  "},
		"wrapped table": {
			"|id|note|\n|-|-|\n|1|the cookie has no Secure flag at all|",
			"id  note\n──  " + strings.Repeat("─", 26) + "\n1   the cookie has no Secure\n    flag at all",
		},
		"table as a list": {
			"|Issue|Where|Fix|\n|-|-|-|\n|Reflected input|/search?q=shoes|Encode the output|\n|a|b|c|",
			"Issue: Reflected input\nWhere: /search?q=shoes\nFix: Encode the output\n\nIssue: a\nWhere: b\nFix: c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := unstyled(ticks(c.source), 30); got != ticks(c.want) {
				t.Errorf("got\n%q\nwant\n%q", got, ticks(c.want))
			}
		})
	}
}

func TestStyles(t *testing.T) {
	marks := strings.NewReplacer("\x1b[0m", ">", "\x1b[", "<", "m", ":")
	for source, want := range map[string]string{
		"*a* **b** ***c***":        "<3:a> <1:b> <1;3:c>",
		"**a *b* ´c´ d**":          "<1:a ><1;3:b><1: ><1;36:c><1: d>",
		"**a *b***":                "<1:a ><1;3:b>",
		"**Fix:** (**/users**).":   "<1:Fix:> (<1:/users>).",
		"这是**重点**。":                "这是<1:重点>。",
		"# a ´b´":                  "<1:# a ><1;36:b>",
		"[**a**](http://b.test)":   "<1;4:a> (<34:http://b.test>)",
		"**[a](http://b.test/*)**": "<1;4:a><1: (><1;34:http://b.test/*><1:)>",
	} {
		if got := marks.Replace(join(whole(ticks(source), 80), screen.Text.String)); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestPayloadsShowAsWritten(t *testing.T) {
	for _, payload := range []string{
		`<script>alert(1)</script>`, `"><img src=x onerror=alert(1)>`, `><svg onload=a()>`, `<http://a.test>`,
		`?x=1&copy=2`, `&#27;]0;x&#7;`, `&lt;`, `..\..\x`, `\\host\*\_a\`, `__proto__`, `a_b_c`, `_a_`, `~~a~~`,
		`*/* and */*`, `*.a.test, *.b.test`, `**/*.js or **/x/**`, `UNION/**/SELECT/**/1`, `/* a */`, `*)(uid=*))(|(uid=*`,
		`SELECT * FROM a WHERE 2 * 3`, `' OR 1=1--`, `{{7*7}} and {{7*7}}`, `2**8 and 2**9`, `a=*b*&c`,
		`[STRIPPED:k3f7a2mq4x]`, `#12`, `[a]: http://a.test "b"`, `[a][b]`, `[a](javascript:alert(1))`,
		`![a](http://a.test/b)`, `a[0](http://a.test)`, ticks("alert´1´"), ticks(";´id´"), ticks("$(´id´)"), `a || b | c`,
	} {
		forms := [][2]string{{"%", "%"}, {"try % now", "try % now"}, {"a\n%\nb", "a\n%\nb"}, {"- %", "• %"}, {"> %", "> %"}}
		for _, form := range forms {
			source, want := strings.Replace(form[0], "%", payload, 1), strings.Replace(form[1], "%", payload, 1)
			if got := unstyled(source, 80); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	for _, source := range []string{
		"<div>\n  <b>*a*</b>\n</div>", "<script>\n  a(`1`)\n</script>", "<!-- a\n-->",
		"' OR 1=1\n--", "a\n===", "{\n  \"a\": [\n    1\n  ]\n}", "a\\\nb",
		"<script>\na()\n\n# b *c*\n</script>", "<!--\n\n- **a**\n-->",
	} {
		if got := unstyled(source, 80); got != source {
			t.Errorf("got %q, want %q", got, source)
		}
	}
}
