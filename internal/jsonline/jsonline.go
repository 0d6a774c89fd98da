// Package jsonline writes JSON that is safe to print.
package jsonline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Marshal returns a value as one line, with its line feed. It escapes C1 and
// bidirectional controls too, which JSON allows but a terminal obeys.
func Marshal(value any) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	line := make([]byte, 0, plain.Len())
	for _, r := range plain.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	return line, nil
}
