package endpoint

import (
	"slices"
	"strings"
	"testing"
)

// The templates depend on which paths were seen, and not on their order.
func FuzzLearn(f *testing.F) {
	f.Add("/alice/shop/issues /bob/blog/issues /alice/shop/wiki /bob/blog/wiki/7.json /login", "/api/{owner}/{sha}.{kind}")
	f.Add("/a/1;b /a/2027-01-02 /a/Mg?c=d /files/a/b /a//", "/files/{filepath}")
	f.Fuzz(func(t *testing.T, seen, defined string) {
		var paths []Path
		for text := range strings.FieldsSeq(seen) {
			paths = append(paths, Path{Text: "/" + strings.TrimPrefix(text, "/"), Found: true})
		}
		clues := Clues{Users: []string{"alice", "bob"}, Defined: []string{"/" + strings.TrimPrefix(defined, "/")}}
		forwards := Learn(paths, clues)
		slices.Reverse(paths)
		backwards := Learn(paths, clues)
		for _, p := range paths {
			if a, b := forwards.Of(p.Text), backwards.Of(p.Text); a != b || !strings.HasPrefix(a, "/") {
				t.Errorf("%q is an instance of %q, and in the other order of %q", p.Text, a, b)
			}
		}
	})
}
