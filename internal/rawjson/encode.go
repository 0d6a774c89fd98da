// Package rawjson writes and reads JSON text where encoding/json escapes the wrong characters or is too slow.
package rawjson

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Encode is json.Marshal, except that it leaves <, > and & as they are.
func Encode(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Quote returns text as a JSON string, as Encode writes it.
func Quote(text string) string {
	quoted, _ := Encode(text) // a string always encodes
	return quoted
}

// Line returns a value as one line that is safe to print, with its line feed. It
// escapes C1 and bidirectional controls too, which JSON allows but a terminal obeys.
func Line(value any) ([]byte, error) {
	plain, err := Encode(value)
	if err != nil {
		return nil, err
	}
	line := make([]byte, 0, len(plain)+1)
	for _, r := range plain {
		if unicode.IsGraphic(r) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	return append(line, '\n'), nil
}

// WriteLine writes a value as Line returns it.
func WriteLine(out io.Writer, value any) error {
	line, err := Line(value)
	if err == nil {
		_, err = out.Write(line)
	}
	return err
}
