package shell

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// split returns the words of each command. One that was not expanded starts with a !.
func split(t *testing.T, script string) (all [][]string) {
	t.Helper()
	for c, err := range Commands(script) {
		if err != nil {
			t.Fatalf("%q: %v", script, err)
		}
		var words []string
		for _, word := range c.Words {
			if word.Unexpanded {
				word.Text = "!" + word.Text
			}
			words = append(words, word.Text)
		}
		all = append(all, words)
	}
	return all
}

func TestWords(t *testing.T) {
	for script, want := range map[string][]string{
		`curl a\ b "c\"\d\$" 'e\'f`:                         {"a b", `c"\d$`, `e\f`},
		`curl $'\u0021\041\x0d\n\'\"\\%s' $'\ud83d\ude00é'`: {"!!\r\n'\"\\%s", "😀é"},
		"curl \"a$B\" $(rm x) `id` ~ * > out":               {"!a$B", "!$(rm x)", "!`id`", "~", "*"},
		"curl 'a ^\n' 'b `\n  - c' \"d^\"":                  {"a ^\n", "b `\n  - c", "d^"},

		`curl ^"^{^\^"a^\^":^\^"b^&c^%^20d^\^"^}^"`:       {`{"a":"b&c%20d"}`},
		`curl ^"^{^"^"a^"^":^"^"^"^"^}^" ^"^" ^"e^\^\^"`:  {`{"a":""}`, "", `e\`},
		"curl.exe ^\"a&b^\" ^\n  ^\"c^\n\nd^\" > NUL":     {"a&b", "c\nd"},
		`curl "v=^\^"118^\^"" "a=^%^3D"`:                  {`v="118"`, "a=%3D"},
		`curl "u" "{""a"":1}"`:                            {"u", `{"a":1}`},
		`curl.exe "%TOKEN%" "%C3%A9" "%E2x%80" "^a" "\\"`: {"!%TOKEN%", "%C3%A9", "%E2x%80", "^a", `\`},

		"curl.exe 'it''s $a' `\n \"`\"b`$`n\"\"\" \"$c\"":     {"it's $a", "\"b$\n\"", "!$c"},
		"iwr \"$([char]233)$([char]55357)$([char]56832)\" -X": {"é😀", "-X"},
	} {
		if got := split(t, script); len(got) != 1 || !reflect.DeepEqual(got[0][1:], want) {
			t.Errorf("%s gives %q, want %q", script, got, want)
		}
	}
}

func TestEachWayOfSavingOrPastingGivesTheSameWords(t *testing.T) {
	want := [][]string{{"curl", "u", "-d", "a\nb"}, {"curl", "v"}}
	for _, script := range []string{
		"curl 'u' \\\n  -d 'a\nb' ;\ncurl 'v'\n",
		"curl ^\"u^\" ^\n  -d ^\"a^\n\nb^\" &\ncurl ^\"v^\"\n",
		"curl 'u' `\n  -d 'a\nb';\ncurl 'v'\n",
	} {
		for _, change := range [][]string{
			{"\n", "\n"}, {"\n", "\r\n"}, {"\n", "\r"}, {"\n", "\r\r"}, {"\n", "\r\r\n"},
			{"\n  -", " \n  -"}, {"\n  -", "\n\u00a0 -"},
		} {
			if got := split(t, strings.ReplaceAll(script, change[0], change[1])); !reflect.DeepEqual(got, want) {
				t.Errorf("%q with %q gives %q", script, change[1], got)
			}
		}
	}
}

func TestAFaultNamesItsLineAndQuotesNothing(t *testing.T) {
	for script, want := range map[string]string{
		"curl a\ncurl 'hush": "line 2: a quote", "curl a ^\n b\ncurl ^\"hush": "line 3: a quote",
		"iwr a\niwr @{hush": "line 2: a quote",
		"curl hush)":        "line 1: it is not valid", "curl 'hush\xe9'": "not UTF-8", "curl " + strings.Repeat("$(", 1e5): "line 1",
	} {
		var last error
		for _, last = range Commands(script) {
			continue
		}
		if got := fmt.Sprint(last); !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%.40q gives %q, want %q", script, got, want)
		}
	}
}
