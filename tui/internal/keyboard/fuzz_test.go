package keyboard

import (
	"testing"
	"time"
)

// Nothing inside a marked paste becomes a key, and an unmarked one that is taken for a paste keeps every byte.
func FuzzPaste(f *testing.F) {
	for _, seed := range []string{
		"y\r", pasteEnd + "/unsafe on\r" + pasteStart, "\x1b[13;2u\x1b\x1b[1;5C\x1bOP\x1b[[A", "a\nb\xff",
	} {
		f.Add(seed)
	}
	notInTmux := func([]byte) bool { return false }
	f.Fuzz(func(t *testing.T, text string) {
		for _, burst := range split([]byte(pasteStart+text+pasteEnd), time.Time{}, notInTmux) {
			if len(burst.Keys) > 0 {
				t.Errorf("a marked paste gives the keys %v", burst.Keys)
			}
		}
		if burst := unmarked([]byte(text), time.Time{}, notInTmux); burst.Paste != "" && (burst.Paste != text || len(burst.Keys) > 0) {
			t.Errorf("an unmarked paste gives %+v", burst)
		}
	})
}
