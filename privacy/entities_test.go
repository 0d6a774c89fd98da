package privacy

import "testing"

func TestOnlyEntitiesThatHinderReadingAreDecoded(t *testing.T) {
	const same = ""
	for text, want := range map[string]string{
		"a &amp; b&nbsp;&quot;c&#39; &eacute;&#x41F;&#35486;": `a & b "c' éП語`,
		"?a=1&amp;b=2":                         "?a=1&b=2",
		"&lt;/a&gt; &#91;x&#93; &#10;&#x2028;": same,
		"&#97;&#49; a&#64;b&#46;c&#47;":        same,
		"&amp;lt; &amp;#97;":                   same,
		"&eacute &nothing; &#0; &#x202e; &":    same,
	} {
		if want == same {
			want = text
		}
		if got := (Clean{text: text}).DecodeEntities().text; got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestDecodingEntitiesMovesTheMarksAndLeavesSuspectsAlone(t *testing.T) {
	c := Clean{text: "&eacute; p&amp;ss &amp;", marks: []mark{{start: 9, end: 17, suspect: &Suspect{}}}}.DecodeEntities()
	if c.text != "é p&amp;ss &" || string(c.Searchable()) != "é ******** &" {
		t.Errorf("the text is %q, and %q to a search", c.text, c.Searchable())
	}
}
