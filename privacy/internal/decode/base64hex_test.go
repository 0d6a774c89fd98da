package decode

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
)

const note = "a plain note, long enough"

func TestBase64OfTextIsFoundAtAnyAlignment(t *testing.T) {
	for _, prefix := range []string{"", "x", "xy", "/v1"} {
		text := []byte(prefix + base64.StdEncoding.EncodeToString([]byte(note)))
		var decoded []byte
		FindBase64(text, 0, func(start, end int) { decoded = AppendBase64(decoded, text[start:end]) })
		if !strings.Contains(string(decoded), note) {
			t.Errorf("after %q, got %q", prefix, decoded)
		}
	}
}

func TestOnlyTheHexOfTextIsFound(t *testing.T) {
	text := []byte("00ff80" + hex.EncodeToString([]byte(note)) + "9fceb02d0ae598e95dc9")
	var decoded []byte
	FindHex(text, 0, len(text), func(start, end int) { decoded, _ = hex.AppendDecode(decoded, text[start:end]) })
	if string(decoded) != note {
		t.Errorf("got %q", decoded)
	}
}
