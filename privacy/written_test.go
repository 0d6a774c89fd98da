package privacy

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

// BenchmarkEditingALargeRequest has a look-alike of a hidden value on each line. Its speed must not depend on the size.
func BenchmarkEditingALargeRequest(b *testing.B) {
	for _, lines := range []int{10_000, 80_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			var captured strings.Builder
			for id := range lines {
				fmt.Fprintf(&captured, "{\"id\":%d}\n", 100_000+id)
			}
			known := &Known{}
			known.Add(Sighting{Kind: Custom, Spelling: "471100"})
			r, err := New(Options{Mode: Balanced, Salt: make([]byte, 32), Known: known})
			if err != nil {
				b.Fatal(err)
			}
			call := known.NewAuthor().Hear(Reply{}, Balanced.String()).Text
			b.SetBytes(int64(captured.Len()))
			for b.Loop() {
				r.Edited(httpmsg.Draft{Base: captured.String()}, captured.String()+"an edit", call)
			}
		})
	}
}
