package rawjson

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func TestCutAgreesWithTheStandardLibrary(t *testing.T) {
	parts := []string{`"`, `\`, `\"`, `\\`, `\/`, `\b`, `\f`, `\n`, `\r`, `\t`, `\x`, `\u`, `\u00e9`, `\u0000`,
		`\u+123`, `\ud83d`, `\uDE00`, "é", "a", "]#", "1234567"}
	seeded.Check(t, func(t *rapid.T) {
		whole := `"` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 12).Draw(t, "parts"), "") + `","next"`
		for end := range len(whole) + 1 {
			src := whole[:end]
			var want string
			decoder := json.NewDecoder(strings.NewReader(src))
			err := decoder.Decode(&want)
			text, rest, ok := Cut([]byte("used"), []byte(src))
			if ok != (err == nil) || ok && (string(text) != want || string(rest) != src[decoder.InputOffset():]) {
				t.Fatalf("%s gave %q, %q, %v; want %q, %v", src, text, rest, ok, want, err)
			}
		}
	})
}
