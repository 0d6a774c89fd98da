package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func bodies(a, b string) Result { return Messages(a, b, 0, 0, 0, 1000) }

func TestManyScatteredChangesStayApart(t *testing.T) {
	var a, b strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&a, "<li>item %d</li>", i)
		fmt.Fprintf(&b, "<li>item %d</li>", i)
		if i%10 == 0 {
			b.WriteString("<hr>")
		}
	}
	if r := bodies(a.String(), b.String()); r.Total != 300 || r.Changes[150].B.in(b.String()) != "<hr>" {
		t.Errorf("%d changes", r.Total)
	}
}

func TestHugeAndHostileBodies(t *testing.T) {
	const n = 1 << 20
	long := strings.Repeat("a line\n", n)
	if r := bodies(long+"x\n"+long, long+"y\n"+long); r.Total != 1 || r.Changes[0].Line != n+1 || !r.Cut {
		t.Errorf("a change in the middle: %+v", r)
	}
	nested := func(depth int, core string) string {
		return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
	}
	for _, c := range [][2]string{
		{nested(n, "1"), nested(n, "2")}, {nested(9000, "1"), nested(9000, "2")},
		{strings.Repeat("a\nb\n", n), strings.Repeat("b\nb\na\n", n)},
		{"[" + strings.Repeat("1,", n/8) + "1]", "[" + strings.Repeat("2,", n/8) + "2]"},
	} {
		if r := bodies(c[0], c[1]); r.Total == 0 || len(r.Changes) > 1000 {
			t.Errorf("%.20q: %d of %d changes", c[0], len(r.Changes), r.Total)
		}
	}
}

func TestOnlyEqualTextsHaveNoChanges(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.Custom(func(t *rapid.T) string {
			return strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{
				"[", "]", "1", "2", ",", `{"a":1}`, "[1, 2]", "<b>", "\n",
			})).Draw(t, "parts"), "")
		})
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		bare := strings.NewReplacer(" ", "", "\n", "").Replace
		if r := bodies(a, b); r.Total == 0 && bare(a) != bare(b) || r.Total > 0 && a == b {
			t.Fatalf("%+v", r)
		}
	})
}

func TestHeadersAndJSONAreComparedInAnyOrder(t *testing.T) {
	const headA = "HTTP/1.1 200 OK\r\nDate: one\r\nX-Role: user\r\nVary: a\r\n\r\n"
	const headB = "HTTP/2 200\r\nvary: a\r\nX-Role: admin\r\nDate: two\r\n\r\n"
	a := headA + `{"items":[{"id":1,"n":1},{"id":2}],"old":true}`
	b := headB + `{"new":null,"items":[{"id":2},{"id":1,"n":5}]}`
	result := Messages(a, b, len(headA), len(headB), 0, 100)
	var got []string
	for _, c := range result.Changes {
		got = append(got, fmt.Sprintf("%d %s>%s", c.Kind, c.A.in(a), c.B.in(b)))
	}
	want := []string{
		fmt.Sprint(Changed, " X-Role: user>X-Role: admin"), fmt.Sprint(Reordered, " >"), fmt.Sprint(Changed, " 1>5"),
		fmt.Sprint(Removed, " true>"), fmt.Sprint(Added, " >null"),
	}
	if !slices.Equal(got, want) || result.Body != 4 {
		t.Errorf("got %q with %d in the body, want %q", got, result.Body, want)
	}
}
