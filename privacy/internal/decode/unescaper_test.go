package decode

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestUnescaperSaysWhereEachPartCameFrom(t *testing.T) {
	random, run := rand.New(rand.NewPCG(1, 1)), strings.Repeat("x", 70)
	var u Unescaper
	for mark, parts := range map[byte][][2]string{
		'%':  {{"%41", "A"}, {"%u00e9", "é"}, {"%zz", "%zz"}, {"&lt;", "&lt;"}, {"x", "x"}, {run, run}},
		'&':  {{"&amp;", "&"}, {"&#x20ac;", "€"}, {"&none;", "&none;"}, {"x", "x"}, {run, run}},
		'\\': {{`\\`, `\`}, {`\n`, "\n"}, {`\ud83d\ude00`, "😀"}, {`\q`, `\q`}, {"x", "x"}, {run, run}},
	} {
		for range 100 {
			var raw, plain []byte
			offsets := [][2]int{{0, 0}}
			for range random.IntN(60) {
				part := parts[random.IntN(len(parts))]
				raw, plain = append(raw, part[0]...), append(plain, part[1]...)
				offsets = append(offsets, [2]int{len(raw), len(plain)})
			}
			inPlace := slices.Clone(raw)
			if got := u.Decode(inPlace[:0], inPlace, mark); string(got) != string(plain) {
				t.Fatalf("%q became %q", raw, got)
			}
			for i := random.IntN(3); i < len(offsets); i += random.IntN(9) {
				if got := u.SourceOffset(offsets[i][1]); got != offsets[i][0] {
					t.Fatalf("in %q, %d comes from %d, not %d", raw, offsets[i][1], offsets[i][0], got)
				}
			}
		}
	}
}

func TestUnwrapSkipsLineBreaksAndIndents(t *testing.T) {
	var u Unescaper
	plain := u.Unwrap(nil, []byte("ab\r\n  cd\ne"))
	got := []int{u.SourceOffset(1), u.SourceOffset(2), u.SourceOffset(4), u.SourceOffset(5)}
	if string(plain) != "abcde" || !slices.Equal(got, []int{1, 6, 9, 10}) {
		t.Errorf("got %q from %v", plain, got)
	}
}
