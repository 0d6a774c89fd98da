package detect

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
)

func TestEncodedRangesAreNoted(t *testing.T) {
	line := strings.Repeat("QUJD", 16)
	for _, c := range []struct {
		before, encoded, after string
		kind                   Kind
	}{
		{before: "x&", encoded: "next=%2Fa%3Fb", after: "&y", kind: Percent},
		{before: "<p>", encoded: "a &lt;b&gt; c", after: "</p>", kind: Entity},
		{before: `{"d":"`, encoded: `a%20\"b\"`, after: `"}`, kind: Backslash},
		{before: "d ", encoded: base64.StdEncoding.EncodeToString([]byte("a plain note.")), after: " e", kind: Base64},
		{before: "d 0x", encoded: hex.EncodeToString([]byte("a plain note.")), after: " e", kind: Hex},
		{before: "d\n", encoded: line + "\n" + line + "\nQQ==", after: "\n", kind: Wrapped},
	} {
		input := c.before + c.encoded + c.after
		var got []Span
		for span := range scan(input, AnyText).Encoded {
			got = append(got, span)
		}
		if len(got) != 1 || got[0].Kind != c.kind || string(got[0].In([]byte(input))) != c.encoded {
			t.Errorf("%q gives %+v", input, got)
		}
	}
}

func TestWhatOnlyLooksEncodedIsNotNoted(t *testing.T) {
	for _, input := range []string{"100% sure", "/a?b=1&amp;c=2", `C:\Windows`, "4a58b791df6af1d8303e61cd7bd5d47e446fcec2"} {
		for span := range scan(input, AnyText).Encoded {
			t.Errorf("%q gives %+v", input, span)
		}
	}
}
