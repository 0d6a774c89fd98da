package readable

import "testing"

// Whatever a view's text holds, each argument that is offered from it can be typed, and none asks for a negative place.
func FuzzArguments(f *testing.F) {
	f.Add("belay: left out 3 forms, part=forms; offset 120 length=9\n[4 more: from=40]", "part=text path=a b[3]")
	f.Fuzz(func(t *testing.T, view, typed string) {
		shownWith, err := ParseArguments(typed)
		if err != nil {
			return
		}
		for _, offered := range append(Suggestions(view, shownWith), typed) {
			if a, err := ParseArguments(offered); err != nil || min(a.From, a.Offset, a.Size) < 0 {
				t.Errorf("%q reads as %+v, %v", offered, a, err)
			}
		}
	})
}
